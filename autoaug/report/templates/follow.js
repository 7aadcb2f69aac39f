// Each event is the whole page again. Whatever the reader has unfolded stays unfolded.
const events = new EventSource("?follow");
let heard = Date.now();
events.onmessage = ({ data }) => {
  heard = Date.now();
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
// No event comes during a long trial, so a clock shows that the page is alive.
setInterval(() => {
  const age = document.getElementById("age");
  if (age) age.textContent = Number(age.dataset.seconds) + Math.round((Date.now() - heard) / 1000);
}, 1000);
