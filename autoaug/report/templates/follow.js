// Each event is the whole page again. Whatever the reader has unfolded stays unfolded.
const events = new EventSource("?follow");
events.onmessage = ({ data }) => {
  const fresh = new DOMParser().parseFromString(JSON.parse(data), "text/html");
  for (const { id } of document.querySelectorAll("details[open]")) {
    fresh.getElementById(id)?.setAttribute("open", "");
  }
  const hasEnded = fresh.body.dataset.state !== document.body.dataset.state;
  document.title = fresh.title;
  document.body.replaceWith(fresh.body);
  if (hasEnded) scrollTo(0, 0);
  if (document.body.dataset.state !== "running") events.close();
};
events.onerror = () => {
  // Another program may take the port next, so the page must not ask again.
  events.close();
  document.getElementById("closed").hidden = false;
};
