// What every page's forms and times need. Without it they work in UTC.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
const exact = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});
for (const time of document.querySelectorAll("time[datetime]")) {
  time.textContent = exact.format(new Date(time.dateTime));
}

// A form that came back refused has its zone, and its times as they were typed.
for (const field of document.querySelectorAll("input[name=zone][value='']")) {
  field.value = zone;
  for (const input of field.form.querySelectorAll("[type=datetime-local]")) {
    const time = new Date(`${input.defaultValue}Z`);
    input.value = new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  }
}

// The second half of a slow double click lands on the next page, where another button may be.
const DOUBLE_CLICK = { milliseconds: 1500, pixels: 6 };
document.addEventListener("click", (event) => {
  const button = event.target.closest("form[method=post] button:not([type=button])");
  if (!button || !event.detail) return; // The keyboard's clicks have no count.
  const now = { time: Date.now(), x: event.clientX, y: event.clientY };
  const last = JSON.parse(sessionStorage.getItem("click"));
  const isSecondHalf =
    last &&
    Math.abs(now.time - last.time) < DOUBLE_CLICK.milliseconds &&
    Math.hypot(now.x - last.x, now.y - last.y) < DOUBLE_CLICK.pixels;
  if (isSecondHalf) event.preventDefault();
  else if (button.closest(".actions")) sessionStorage.setItem("click", JSON.stringify(now));
});
