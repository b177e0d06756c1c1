// Keeps a running replay's progress fresh without moving the focus, and shows the result at the end.
async function follow(box) {
  try {
    const reply = await fetch(location.href);
    if (reply.ok) {
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.getElementById("progress");
      if (!fresh) return location.reload();
      fresh.querySelector("noscript").remove();
      if (fresh.innerHTML !== box.innerHTML) box.replaceChildren(...fresh.childNodes);
    }
  } catch {
    // The console may be restarting; the replay goes on without it.
  }
  setTimeout(follow, 1000, box);
}

const progress = document.getElementById("progress");
if (progress) setTimeout(follow, 500, progress);
