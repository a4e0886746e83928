// Lights up the arrows of the task under the pointer or the focus, and the tasks at their other ends.

function light({ target }) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  const task = target.closest?.(".node")?.dataset.task;
  if (!task) return;
  for (const edge of document.querySelectorAll(`.edge[data-ends~="${task}"]`)) {
    const ends = edge.dataset.ends.split(" ").map((id) => document.getElementById(`task-${id}`));
    for (const element of [edge, ...ends]) element.classList.add("lit");
  }
}

document.addEventListener("pointerover", light);
document.addEventListener("focusin", light);
