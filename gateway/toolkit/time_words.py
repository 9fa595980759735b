"""English words for times, as patterns. They ignore case, and expect one space between words."""

import calendar


def any_of(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


NUMBER = r"(?:\d{1,4}|an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|(?:a )?few|(?:a )?couple(?: of)?)"
_DIGITS_TH = r"\d\d?(?:st|nd|rd|th)"
NTH = f"(?:first|second|third|fourth|fifth|last|{_DIGITS_TH})"

DAY = r"(?:sun|mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?)(?:day)?s?\b"
MONTH = any_of(*calendar.month_name[1:], "sept", *calendar.month_abbr[1:]) + r"\b"
PERIOD = "(?:min(?:ute)?|h(?:ou)?r|day|w(?:ee)?k|fortnight|month|quarter|year|sprint)"
PART = "(?:morning|afternoon|evening|night)"
KIND_OF_DAY = "(?:week ?(?:day|end|night)|(?:work|working|business|school) ?day)"
RECURRING = f"(?:{PERIOD}s?|{PART}s?|{KIND_OF_DAY}s?|{DAY})"
EVERY = f"(?:every|each) {RECURRING}"
OFTEN = "(?:(?:bi|semi)-? ?(?:weekly|monthly)|fortnightly|hourly|monthly|quarterly|yearly|annually)"
TO = " ?(?:[-–]|to|through|thru) ?"
DAY_RANGE = f"(?:{DAY}{TO}{DAY}|m-f)"
DAYS = any_of(f"{KIND_OF_DAY}s", "(?:sun|mon|tues|wednes|thurs|fri|satur)days", DAY_RANGE, f"{DAY} ?[/&] ?{DAY}", "mwf")

CLOCK = r"(?:\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|noon|midday|midnight)"
HOUR = rf"(?:{CLOCK}|\d\d?)"
HOURS = any_of(
    f"(?:between|from) {HOUR} ?(?:and|to|till?|until|[-–]) ?{HOUR}",
    f"{HOUR}{TO}{CLOCK}|9{TO}(?:5|17)",
    "(?:during|in|within|outside(?: of)?) (?:the )?(?:(?:work(?:ing)?|business|office|market) hours|day|night|week)",
)

CALENDAR_DATE = any_of(
    rf"(?:the )?(?:{_DIGITS_TH}|\d\d?) (?:of )?{MONTH}", rf"{MONTH} (?:{_DIGITS_TH}|\d{{1,4}})", r"\d{4}-\d\d(?:-\d\d)?"
)
DATE = any_of(
    CALENDAR_DATE,
    f"(?:the )?(?:end|start|beginning|middle|rest) of (?:the |this |next )?(?:{PERIOD}|{MONTH})|eo[dwmqy]",
    f"(?:(?:next|this|the|this coming|the coming) )?(?:{DAY}|{KIND_OF_DAY}s?)",
    f"(?:next|this) (?:{PERIOD}|{PART})",
    f"(?:next |mid[ -]|early |late )?{MONTH}",
    rf"the {_DIGITS_TH}|\d\d?[/.]\d\d?(?:[/.]\d{{2,4}})?|20\d\d|q[1-4]",
    "today|tonight|tomorrow|tmrw?",
    "(?:the )?(?:(?:(?:public|bank|national|us|uk) )?holidays?|vacations?|summer|winter|new year(?:['’]?s)?)",
    "christmas|xmas|easter|thanksgiving",
)
LENGTH = f"{NUMBER} ?(?:more )?(?:(?:{PERIOD}|run|time)s?|[mhdw])"
FOR_A_WHILE = any_of(
    f"for (?:the first )?{LENGTH}",
    f"(?:for|over) the (?:next|coming) (?:{LENGTH}|{PERIOD})",
    f"for (?:the rest|the whole|all) of (?:(?:the|this) {PERIOD}|{MONTH})",
)

_WORK = "report|summary|review|digest|update|plan|briefing|stand-?up|recap|note|sync|build|checklist|agenda"
KIND_OF_WORK = rf"(?:(?!the |an? )[\w-]+ ){{0,2}}?(?:{_WORK})s?\b"
"""Before this, "weekly" or "Monday" describes the work."""
