// Conveniences only: every page works without this file.
"use strict";

// unfold sets this class too, but only after the first paint.
{
  const theme = JSON.parse(localStorage.getItem("adminTheme") || '"auto"');
  const dark = theme === "auto" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "dark";
  document.documentElement.classList.toggle("dark", dark);
}

async function fetchPage(url) {
  const reply = await fetch(url, { redirect: "manual" });
  // The session has ended. Left open, the page would go on saying that nothing is waiting.
  if (reply.type === "opaqueredirect") location.assign(url);
  if (!reply.ok) throw new Error(reply.statusText);
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

const inUse = (part) =>
  part.querySelector(":focus, input:checked, details[open]") || part.matches("form:hover");

// While a part of the page asks for it with data-every, bring each data-live part up to date.
async function keepFresh() {
  let rounds = 0;
  for (let asking; (asking = document.querySelector("[data-every]")); ) {
    const seconds = Math.max(asking.dataset.every, Math.min(rounds / 4, 10));
    rounds += 1;
    await new Promise((wake) => setTimeout(wake, seconds * 1000));
    if (document.hidden) continue;
    try {
      const address = asking.closest("[data-page]")?.dataset.page ?? location.href;
      const fresh = await fetchPage(new URL(asking.dataset.from ?? "", new URL(address, location)));
      for (const part of document.querySelectorAll("[data-live]")) {
        const next = fresh.getElementById(part.id);
        if (next && !inUse(part) && !part.isEqualNode(next)) part.replaceWith(next);
      }
    } catch {
      // The server is away; the page stays as it was.
    }
  }
}

// A search reads a stretch at a time. Go on through the stretches until a page is full.
async function keepSearching() {
  const found = document.getElementById("found");
  for (let link; (link = document.querySelector("[data-follow]")) && found.children.length < 50; ) {
    const label = link.textContent;
    link.textContent = "Searching further back…";
    const fresh = await fetchPage(link.href).finally(() => (link.textContent = label));
    found.append(...fresh.getElementById("found").children);
    document.getElementById("more").replaceWith(fresh.getElementById("more"));
  }
}

// A double click would post twice, and show the refusal of the second in place of the result.
let sending = null;
addEventListener("submit", (event) => {
  if (event.target === sending) return event.preventDefault();
  sending = event.target;
  setTimeout(() => (sending = null), 10_000); // The person may have stopped the request.
});
addEventListener("pageshow", () => (sending = null));

addEventListener("DOMContentLoaded", () => {
  keepFresh();
  keepSearching();
});
