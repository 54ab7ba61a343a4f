"""Files as people save them.

`text` and `workbook` find the table in a file's first rows (`layout`) and cut the rest into a `grid`. `table` turns
that into columns of `numbers`, less any `summaries`. `roles` and `classes` say what the columns are for.
"""
