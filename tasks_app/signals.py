"""How tasks tell the layers above. Each is sent inside the action's transaction, with its project locked.

`tasks` is never empty, and all of it is in one project.
"""

from collections.abc import Callable

from django.dispatch import Signal

from maiterm.core.actors import Actor
from maiterm.core.models import Tab
from tasks_app.models import Task

# tasks, actor. Each has just moved to Done or Dropped; its `lane` says which.
tasks_ended = Signal()
# tasks, actor. Each has just moved to Active or Review. Sent before any HAND_OFF_CARDS call.
tasks_taken_up = Signal()
# tasks, actor. Sent while the rows still exist.
tasks_deleting = Signal()
# tasks, actor. Each was waiting and now is not: its last unmet prerequisite was done, removed or deleted.
tasks_unblocked = Signal()
# tasks, prerequisite, actor. Each is unfinished, and waits on `prerequisite`, which is dropped.
tasks_stranded = Signal()
# tasks, actor. Each has another assignee than before, or none. Sent before any HAND_OFF_CARDS call.
tasks_reassigned = Signal()
# question, actor
question_asked = Signal()
# task, work. It has just got a review card.
review_asked = Signal()

# Called as (actor, task, target) when an agent hands a task to another tab, if Overlord is on for that tab and it
# is not exempt. Each says whether it raised a card.
HAND_OFF_CARDS: list[Callable[[Actor, Task, Tab], bool]] = []

# Each is given tab ids, and returns those for which something is scheduled that will wake the agent.
WILL_WAKE: list[Callable[[list[int]], set[int]]] = []

# Each is given ids of tasks that an agent has called Done, and says of some why they go to Review instead.
KEEP_IN_REVIEW: list[Callable[[list[int]], dict[int, str]]] = []

# Each is given ids of tasks in Review, and returns those that get no card, notification or Accept for now.
# Once one does, call `actions.work.announce_review`.
REVIEW_WITHHELD: list[Callable[[list[int]], set[int]]] = []

# Called with the keywords actor and task, under the lock, once the commits are checked. One that returns True has
# taken the Accept, and the task is not moved.
ACCEPTERS: list[Callable[..., bool]] = []

# Each is given ids of tasks with a review card, and says of some how their check went.
CHECK_RESULTS: list[Callable[[list[int]], dict[int, str]]] = []
