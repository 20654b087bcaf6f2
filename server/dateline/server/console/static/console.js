// Browsers keep whole pages for Back and Forward, even those sent with no-store. Such a page could
// show a reader who has since been erased, or show anything after signing out. So a page is emptied
// as it is put away, and fetched anew when it comes back.
addEventListener("pagehide", ({ persisted }) => {
  if (!persisted) return;
  document.body.style.height = `${document.body.scrollHeight}px`; // to keep the scroll position
  document.body.replaceChildren();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
