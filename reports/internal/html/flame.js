for (const flame of document.querySelectorAll(".flame")) {
  const caption = flame.previousElementSibling;
  const describe = (event) => {
    const button = event.target.closest("button");
    if (button) caption.textContent = `${button.textContent}: ${button.dataset.share} of all CPU time`;
  };
  flame.addEventListener("mouseover", describe);
  flame.addEventListener("focusin", describe);
  flame.addEventListener("click", (event) => {
    if (!event.target.closest("button")) return;
    for (const frame of flame.querySelectorAll(".zoomed")) frame.classList.remove("zoomed");
    for (let frame = event.target.closest(".frame"); frame; frame = frame.parentElement.closest(".frame")) {
      frame.classList.add("zoomed");
    }
  });
}
