"""The project list, as people really write it: text in, values or new text out."""

from bindings.projects.adding import add_project
from bindings.projects.edits import forget_repos, set_chats, set_file, set_folder, set_repos, set_status, set_title
from bindings.projects.errors import ListError
from bindings.projects.half_saved import cut_short, seconds_to_rest
from bindings.projects.lifecycle import FINISHED, STATUSES, is_next_step, read_status
from bindings.projects.model import ChatBinding, Problem, Project, ProjectList
from bindings.projects.parsing import parse

LIST_PATH = ".ai/projectlist.md"
ARCHIVE_PATH = ".ai/projectlist-archive.md"

__all__ = [
    "ARCHIVE_PATH",
    "FINISHED",
    "LIST_PATH",
    "STATUSES",
    "ChatBinding",
    "ListError",
    "Problem",
    "Project",
    "ProjectList",
    "add_project",
    "cut_short",
    "forget_repos",
    "is_next_step",
    "parse",
    "read_status",
    "seconds_to_rest",
    "set_chats",
    "set_file",
    "set_folder",
    "set_repos",
    "set_status",
    "set_title",
]
