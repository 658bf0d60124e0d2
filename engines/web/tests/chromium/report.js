// Opens the example in a frame and, once it is done, posts what it shows to the test's server.

const frame = document.body.appendChild(document.createElement("iframe"));
frame.src = `index.html${location.search}`;
while (frame.contentDocument?.body?.ariaBusy !== "false") {
  await new Promise(requestAnimationFrame);
}

const page = frame.contentDocument;
for (const canvas of page.querySelectorAll("canvas")) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  await fetch(`canvas/${canvas.width}/${canvas.title}`, { method: "POST", body: data });
}
await fetch("text", { method: "POST", body: page.body.innerText });
