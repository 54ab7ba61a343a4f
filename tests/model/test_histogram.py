import pytest

import gmm_core as gmm


@pytest.mark.parametrize(
    ("histogram", "edges", "counts"),
    [
        (gmm.Histogram.from_classes([20, 10], [29, 19], [5, 3]), [9.5, 19.5, 29.5], [3, 5]),
        (gmm.Histogram.from_classes([0, 1, 3], [1, 2, 4], [1, 2, 3]), [0, 1, 2, 3, 4], [1, 2, 0, 3]),
        (gmm.Histogram.from_midpoints([1, 2, 4], [1, 2, 3]), [0.5, 1.5, 2.5, 3.5, 4.5], [1, 2, 0, 3]),
    ],
)
def test_classes_as_people_list_them(histogram, edges, counts):
    assert (histogram.edges.tolist(), histogram.counts.tolist()) == (edges, counts)


@pytest.mark.parametrize(
    ("edges", "counts", "message"),
    [
        ([0, 1], [1, 2], "one more edge"),
        ([0, 2, 1], [1, 2], "Class 2"),
        ([0, 1, 2], [3, -1], "class 2"),
        ([0, 1, 2], [0, 9], "two classes"),
    ],
)
def test_bad_histograms_are_named(edges, counts, message):
    with pytest.raises(gmm.DataError, match=message):
        gmm.Histogram(edges, counts)
