"""Words about when are understood or refused by name, wherever they stand. A prompt may still mention a time."""

import pytest

from gateway.contracts.errors import Refused
from gateway.schedules.phrases import read_when
from gateway.schedules.times import When
from tests.gateway.schedules.test_phrases import NOW, ZONE

WORK = "check the build"


def lines(table):
    return [each.strip() for line in table.strip().splitlines() for each in line.split(" | ")]


def refusal(text):
    with pytest.raises(Refused) as refused:
        print("Read as", read_when(text, NOW, ZONE))
    return str(refused.value)


ZONES = {
    "America/Los_Angeles": "Pacific time | pacific | PT | (Pacific Time) | in Pacific time | US Pacific time | SF time",
    "America/New_York": "Eastern | eastern time | ET | et | New York time | NYC time | East Coast time",
    "America/Chicago": "Central time | CT | Chicago time",
    "America/Denver": "Mountain Time | MT",
    "Europe/London": "UK time | London time | london timezone | (Europe/London)",
    "Europe/Berlin": "Berlin time | German time | Central European Time | TZ=Europe/Berlin | timezone: Europe/Berlin",
    "Asia/Kolkata": "India time | Bangalore time",
    "Asia/Tokyo": "JST | Japan time | Tokyo\u00a0time",
    "Pacific/Auckland": "NZ time | Auckland time",
    "America/Sao_Paulo": "Sao Paulo time",
    "UTC": "UTC | utc | in UTC | UTC time | [UTC] | Zulu",
}
PLACES = [
    "weekdays at 9am {} check the build",
    "weekdays at 9am, {}, check the build",
    "weekdays 9:00 - {} - check the build",
    "9am {} on weekdays check the build",
    "weekdays {} 9am: check the build",
    "{} weekdays 9am check the build",
    '"0 9 * * 1-5" {} check the build',
    '{} "weekdays 9am" check the build',
    "0 9 * * 1-5 {} check the build",
]


@pytest.mark.parametrize(("zone", "words"), [(zone, words) for zone in ZONES for words in lines(ZONES[zone])])
def test_a_zone_is_understood_wherever_it_stands_in_the_time(zone, words):
    for place in PLACES:
        assert read_when(place.format(words), NOW, ZONE) == (When(cron="0 9 * * 1-5", zone=zone), WORK), place


@pytest.mark.parametrize(
    ("text", "cron"),
    [
        ("daily 9am except sundays", "0 9 * * 1,2,3,4,5,6"),
        ("every day except Sunday at 9", "0 9 * * 1,2,3,4,5,6"),
        ("daily at 9, except on weekends,", "0 9 * * 1-5"),
        ("daily 9am (not sat or sun)", "0 9 * * 1-5"),
        ("daily 9am skip weekends", "0 9 * * 1-5"),
        ("weekdays 9am but not fridays", "0 9 * * 1,2,3,4"),
        ("9am weekdays excluding mon and fri", "0 9 * * 2,3,4"),
        ("weekdays and saturdays at 9", "0 9 * * 1,2,3,4,5,6"),
        ("weekdays only at 9", "0 9 * * 1-5"),
        ("Monday thru Friday 9am sharp", "0 9 * * 1-5"),
        ("M-F 9am", "0 9 * * 1-5"),
        ("fridays at 4pm every week", "0 16 * * 5"),
        ("fridays 4pm weekly", "0 16 * * 5"),
        ("every week on Friday at 4pm", "0 16 * * 5"),
        ("4pm, every Friday", "0 16 * * 5"),
    ],
)
def test_days_are_understood(text, cron):
    assert read_when(f"{text} {WORK}", NOW, ZONE) == (When(cron=cron, zone=ZONE), WORK)


ANYWHERE = """
    every other week | every second week | every 2 weeks | every two weeks | every 3rd Friday | on alternate weeks
    alternating Fridays | on odd weeks | biweekly | bi-weekly | fortnightly | monthly | quarterly | every month
    twice a day | twice daily | 3 times a week | 2x per day | once a month | every hour | every 30 minutes
    the first Friday of the month | on the last day of each month | on the 1st of every month
    until Friday | until next week | until March | till the end of the month | until 2027-03-01 | until Jan 15
    until 15 January | til Christmas | until 3/15 | until 5pm | through March | ending on the 20th | until EOY
    starting Monday | starting next week | starting from tomorrow | beginning in February | starting in 2 weeks
    as of March 1st | from Monday onwards | for 2 weeks | for the next three days | for a month | stop after 5 runs
    for the rest of the year | this week only | except holidays | except on public holidays | except in August
    unless it's a holiday | skip holidays | not on the 25th | excluding Christmas | except the first Friday
    weekdays only | only on Mondays | on weekends | and again at 5:30pm | and at 17:30
    PST | pdt | EST | CEST | IST | BST | AEST | UTC+2 | GMT-5 | UTC +05:30 | UTC−8 | Pacific Standard Time
    my time | local time | in my timezone | P.S.T. | PST8PDT | brazil time | Australian time | only in December
    in December only | during December | until I'm back | until the release | except when I'm on vacation
    while I'm away | except Thanksgiving | starting in the new year | up to Friday | all this week | no weekends
    over the next two weeks | every-other-week | every other time | week on week off | repeat daily
    for the next week | for the whole of January | don't run on weekends | if it's a weekday | Monday to Thursday
    on Mon and Wed | from next week | start next Monday | first run on Monday | at 5:30pm too
"""
ONLY_APART = """
    on the 15th | in January | next month | tomorrow | from Monday | after Christmas | between 9 and 5 | twice
    during business hours | in the evening | at night | 5 times | just once | in 2 hours | or 6pm | Tucson time
"""
ONLY_FIRST = """
    London | in Berlin | Central | +02:00 | -0800 | Z | san diego time | Salt Lake City time | WIB | EAT | ish | or so
    to 5pm | - 5pm | and Saturday | mon, wed | Jan-Mar | 5 Jan | daily | evenings | Eastern Australia time
    Kim's time | +2 | until we are done | starting after the move | and every 2h after | (1st and 3rd) | on payday
    of each month | w/c 5 Jan | recurring | 2028 | Monday | and a half | on the half hour | bar Sunday | for now
"""


def is_named(words, message):
    """All of them, or as many as it takes to know them by."""
    named = message.split("`")[1]
    return named in words or words in named


@pytest.mark.parametrize("words", lines(ANYWHERE))
def test_what_cannot_be_done_is_refused_by_name(words):
    for place in (
        "fridays at 4pm {} check the build",
        "fridays at 4pm ({}) check the build",
        "fridays at 4pm: {}, check the build",
        "fridays at 4pm check the build {}",
        "fridays at 4pm check if the build is green {} and tell me",
        "fridays at 4pm check the build\n{}.",
        '"0 16 * * 5" {} check the build',
        "fridays at 4pm !to gateway check the build, {}",
    ):
        assert is_named(words, refusal(place.format(words))), place


@pytest.mark.parametrize("words", lines(ONLY_APART))
def test_weaker_words_are_refused_at_the_start_or_as_a_clause(words):
    for place in ("{} check the build", "check the build, {}", "check the build ({}) and tell me"):
        assert is_named(words, refusal(f"fridays at 4pm {place.format(words)}")), place


@pytest.mark.parametrize("words", lines(ONLY_FIRST))
def test_the_weakest_are_refused_straight_after_the_time(words):
    assert is_named(words, refusal(f"fridays at 16:00 {words} {WORK}"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("weekdays 9am check the build Pacific time", "Pacific time"),
        ("weekdays 9am check the build in UTC", "in UTC"),
        ("weekdays 9am check the build (Europe/Berlin)", "Europe/Berlin"),
        ("weekdays 9am check the build. Times are in ET.", "Times are in ET"),
        ("weekdays 9am check the build, timezone: Berlin", "timezone: Berlin"),
        ("daily 9am check the build except Sundays", "except Sundays"),
        ("daily 9am check the build mon-fri", "mon-fri"),
        ("daily 9am except weekends and holidays check the build", "and holidays"),
        ("daily 9am except Friday the 13th check the build", "the 13th"),
        ("weekdays at 9, 13, 17 check the build", "13"),
        ("weekdays 9am check the build Tucson time", "Tucson time"),
        ("tomorrow 9am check the build daily", "daily"),
        ("daily 9am check the build (I'm in Berlin)", "I'm in Berlin"),
        ("mondays 9am have the tests run every other week", "every other week"),
        ("every 30m check the build until 6", "until 6"),
        ("every 30m, 0 9 * * 1 check the build", "0 9 * * 1"),
        ("in 2h and 4h check the build", "2h and 4h"),
        ("daily at 9 30 check the build", "at 9 30"),
        ("daily 9am-5pm check the build", "9am-5pm"),
        ("weekends 9am except sat and sun check the build", "except sat and sun"),
        ("every other Friday at 4pm check the build", "every other Friday"),
        ("fridays every other week at 4pm check the build", "every other week"),
        ("every 2 weeks on Friday 4pm check the build", "every 2 weeks"),
        ("twice a day check the build", "twice a day"),
        ("starting Monday, daily at 9 check the build", "starting Monday"),
        ("last Friday of the month 4pm check the build", "last Friday of the month"),
        ("check the build every weekday at 9am", "every weekday"),
        ("tomorrow check the build at 9am", "at 9am"),
        ("in 2 days check the build at 9am", "at 9am"),
        ("every 15m check the build between 9 and 5", "between 9 and 5"),
        ("hourly check the build during work hours", "during work hours"),
        ('"fridays 4pm every other week" check the build', "every other week"),
    ],
)
def test_words_in_other_places_are_named(text, words):
    assert refusal(text).startswith(f"`{words}`")


@pytest.mark.parametrize("text", ["UTC daily 9am PT go", '"daily 9am UTC" PT go', "daily 9am ET and 5pm PT go"])
def test_two_zones_are_refused(text):
    assert "two zones" in refusal(text)


@pytest.mark.parametrize(("words", "zone"), [("PST", "America/Los_Angeles"), ("cest", "Europe/Berlin")])
def test_an_unclear_zone_gets_the_likeliest_as_advice(words, zone):
    assert refusal(f"daily 9am {words} go").endswith(f"such as {zone}.")


def test_a_time_after_the_prompt_is_told_where_to_go():
    assert refusal("check the build every weekday at 9am").endswith("All of it goes before the prompt.")


ORDINARY = """
    summarise what merged since Monday | list the PRs opened yesterday | what is due tomorrow? | plan my week
    what's on my calendar today | draft a plan for next week | remind me about the meeting at 3pm | today's agenda
    check every file for typos | retry until it passes | run the tests twice | update everything except lodash
    review the PRs, starting with the oldest | write the weekly report | weekly report | daily standup notes
    check that the nightly build passed | find cron jobs that run every hour | check that the backup runs every night
    list issues opened on Friday | list tasks due on Friday | compare with last Monday | morning briefing
    summarise the commits from Monday to Friday | show errors from the last 3 days | list PRs open for 2 weeks
    close issues that have been idle for 30 days | list tickets snoozed until next week | plan for the next 2 weeks
    convert the timestamps to Pacific time | list the deploys with times in UTC | what time is it in Tokyo?
    check the response time | log time spent on reviews | it's time to tidy up | Check build time | CI status
    wake up the builder | look at the weather in London | check whether us/east is up | fix tests/test_monday.py
    once the build is green, deploy it | skip flaky tests | go through the backlog | mark the task as done
    count the deploys for each day | write the monthly invoice | review each PR | may I have a summary | 3 ideas
    summarise the second quarter | who is away on Mondays? | tell me the first thing to do | Monday report
    cat the log | audit the AST parser | is the Sun server up | send last week's numbers | in short, what broke?
    rename it to "every other week" | explain `0 9 * * 1-5 until Friday` | say “Pacific time” | 'until Friday' is wrong
    summarise the errors between 2am and 4am | report the cost per day | bump the version to 2.10 | go to 5 pages
    tell me what changed since 5pm yesterday | list the tests that failed twice | chart the errors per hour
    tell Kim the demo is on Friday at 3pm | remind me: standup in 10 minutes | check the certs expiring in 30 days
    delete branches older than 2 weeks | May sales numbers | next steps for the gateway | end of day summary
    from the logs, find the top errors | on call handover notes | in progress items, please | weekend plans
    after the tests pass, merge | start the staging server | Friday release checklist | update the time zone docs
    spend time on the flaky tests | Response time report | 10 minute summary of the news | unless it is green, fix it
    tell me what happened during the weekend | make sure no weekend deploys happened | fix the date parsing for UTC
    check the EST conversion bug | list who is out next week | find any job scheduled for Sunday | rerun the nightly
    make a script that cleans the cache every hour | last week's incidents, please | first, pull the repository
"""


@pytest.mark.parametrize("prompt", lines(ORDINARY))
def test_a_prompt_may_mention_a_time(prompt):
    assert read_when(f"fridays at 4pm {prompt}", NOW, ZONE) == (When(cron="0 16 * * 5", zone=ZONE), prompt)


def test_quotes_keep_any_words_for_the_agent():
    for words in lines(ANYWHERE) + lines(ONLY_APART) + lines(ONLY_FIRST):
        assert read_when(f'fridays at 4pm "{words}" go', NOW, ZONE)[1] == f'"{words}" go'
