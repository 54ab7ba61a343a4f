"""What a column's name says about it. Its numbers have the last word."""

import re

# Whatever its numbers look like.
IDENTITY = re.compile(r"(?i:(^|[\W_])(id|code|zip)(?! ?[(\[])($|[\W_]))|[a-z]I[Dd]$|^#$|编号|序号")
# If its numbers are whole.
NUMBERING = re.compile(
    r"(?i)(^|[\W_])(no|nr|num|index|rows?|rownames|year|date|unnamed)($|[\W_])|nummer|n[uú]m[eé]ro$|barcode|番号|номер|№"
)
TIME = re.compile(r"(?i)(^|[\W_])(t|time|day|week|month|hour|step|epoch|cycle|trial|frame|run|zeit|tag)s?($|[\W_])")
COUNT = re.compile(r"(?i)^(n|f|counts?|freq\w*|number|anzahl|häufigkeit|频数)$")
# A name such as "Number of fish", which may as well be that of a measurement.
TALLY = re.compile(
    r"(?i)(^|[\W_])(n|counts?|fr[eé]q\w*|frecuencia|number|no\. of|# of|anzahl|aantal|antal|nombre|effectifs?)($|[\W_])"
    r"|häufigkeit|频数|人数|度数"
)
SHARE = re.compile(r"(?i)%|percent|proportion|share|fraction|density|prozent")
LOWER = re.compile(r"(?i)(^|[\W_])(lower|from|left|start)($|[\W_])|untergrenze|下限")
UPPER = re.compile(r"(?i)(^|[\W_])(upper|up to|right)($|[\W_])|obergrenze|上限")
