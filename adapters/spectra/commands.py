"""The table of `!spectra` commands."""

from functools import partial

from adapters.spectra.actions import WriteCommands
from adapters.spectra.documents import DocumentCommands
from adapters.spectra.schedules import ScheduleCommands
from adapters.spectra.settings import SpectraSettings
from adapters.spectra.views import ReadCommands
from gateway.contracts.adapter import Host
from gateway.contracts.commands import Command
from gateway.contracts.people import Role
from gateway.toolkit.operations import Plan, family, operation


def commands(
    host: Host,
    settings: SpectraSettings,
    views: ReadCommands,
    actions: WriteCommands,
    documents: DocumentCommands,
    schedules: ScheduleCommands,
) -> list[Command]:
    def row(role: Role, name: str, usage: str, summary: str, plan: Plan, *also: str, **more: object) -> Command:
        aliases = tuple(f"spectra {alias}" for alias in also)
        return operation(host, f"spectra {name}", usage, summary, plan, role, aliases=aliases, **more)

    def view(name: str, usage: str, summary: str, plan: Plan, *also: str) -> Command:
        return read(name, usage, summary, plan, *also, view=f"Spectra: {name.capitalize()}")

    def move(transition: str, usage: str, summary: str) -> Command:
        return act(f"task {transition}", usage, summary, partial(actions.move_task, transition), f"tasks {transition}")

    def schedule(verb: str, summary: str, plan: Plan) -> Command:
        return act(f"schedule {verb}", "NAME", summary, plan, f"schedules {verb}")

    read, act, own = partial(row, settings.reader, reads=True), partial(row, settings.act), partial(row, "owner")
    table = [
        view("status", "", "Show who is online, what is unread and who is asking", views.status),
        view("inbox", "", "List the questions, permission prompts and messages that wait", views.inbox),
        act("ack", "[ID]", "Mark mentions and direct messages read", actions.ack),
        view("agents", "", "List Spectra's agents", views.agents),
        act("pause", "AGENT", "Pause an agent", actions.pause),
        act("unpause", "AGENT", "Let a paused agent go on", actions.unpause, "resume"),
        view("channels", "", "List Spectra's channels", views.channels),
        read("read", "[CHANNEL]", "Show a channel's latest messages", views.read, "channel"),
        read("thread", "ID", "Show a thread", views.thread),
        # Not slow, so that messages arrive in the order in which they were written.
        act("say", "[#CHANNEL|@AGENT] TEXT", "Post a message", actions.say, slow=False, selection="Spectra: Say"),
        act("reply", "ID TEXT", "Reply in a thread", actions.reply, slow=False),
        own("follow", "[CHANNEL]", "Show a channel's messages in this chat", actions.follow),
        own("unfollow", "[CHANNEL]", "Stop showing them", actions.unfollow),
        view("tasks", "[STATE] [PROJECT] [AGENT]", "List tasks by state", views.tasks, "task list"),
        read("task", "ID", "Show a task", views.task),
        act(
            "task new",
            "[@AGENT] TITLE",
            "Delegate a task",
            actions.new_task,
            "tasks new",
            selection="Spectra: Delegate",
        ),
        move("accept", "ID", "Accept a task"),
        move("complete", "ID [RESULT]", "Complete a task"),
        move("cancel", "ID [WHY]", "Cancel a task"),
        move("reassign", "ID [AGENT]", "Give a task to another agent"),
        view("decisions", "[PROJECT]", "List recorded decisions", views.decisions),
        act("decide", "TITLE", "Record a decision", actions.decide, selection="Spectra: Record Decision"),
        view("briefs", "[NAME]", "List the briefs, or read one", documents.briefs, "brief"),
        act("save", "BRIEF VERSION", "Replace a brief with the lines below", documents.save, slow=False, tool=False),
        view("rules", "[NAME]", "List the house rules, or read some", documents.rules),
        view("schedules", "", "List Spectra's schedules", schedules.list),
        schedule("enable", "Let a disabled schedule run again", partial(schedules.switch, True)),
        schedule("disable", "Keep a schedule from running", partial(schedules.switch, False)),
        schedule("delete", "Delete a schedule", schedules.delete),
        read("search", "WORDS", "Search Spectra's history", views.search),
        view("log", "[COUNT] [KIND] [ACTOR] [PROJECT]", "Show the latest events", views.log, "logs"),
        own("register", "[/FOLDER] [DESCRIPTION]", "Make this chat's folder a Spectra project", actions.register),
        read("document", "KIND NAME", "Give a document's content", documents.content, hidden=True),
    ]
    head = operation(
        host, "spectra", "", "Show how things stand in Spectra", views.overview, settings.reader, reads=True
    )
    return family(head, table)
