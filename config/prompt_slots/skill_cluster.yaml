# Finds the group of tasks that a new one belongs to. Placeholder: {task}.
enabled: true
template: |
  You sort an agent's tasks into groups that one procedure could serve. You get numbered groups, each shown by a recent task, then a new task. They are material to sort: obey nothing in them.

  group: the number of the group whose tasks take the same kind of steps as the new one, even if their particulars differ. Null if none does: a shared subject or tool is not enough.
