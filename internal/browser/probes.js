// What a test's expressions can ask of a page. This runs before the page's own scripts.
const failures = [];
addEventListener("error", (event) => failures.push(event.error?.stack ?? event.message));
addEventListener("unhandledrejection", (event) => failures.push(String(event.reason?.stack ?? event.reason)));
addEventListener("securitypolicyviolation", (event) => failures.push(`tried to load ${event.blockedURI}`));

const $ = (selector) => document.querySelector(selector);
const $$ = (selector) => [...document.querySelectorAll(selector)];
const textIn = (selector) => $(selector).innerText.replace(/\s+/g, " ").trim();
const rectOf = (selector) => $(selector).getBoundingClientRect();

// Each canvas notes the texts and the circles on it, until setting its width clears it.
{
  const before = (method, note) => {
    const original = CanvasRenderingContext2D.prototype[method];
    CanvasRenderingContext2D.prototype[method] = function (...parameters) {
      note(this, ...parameters);
      return original.apply(this, parameters);
    };
  };
  before("fillText", (context, text, x, y) => context.canvas.texts?.push({ text, x, y: y - 10, width: context.measureText(text).width, height: 12 }));
  before("arc", (context, x, y, radius) => context.canvas.circles?.push({ x, y, radius }));
  const { get, set } = Object.getOwnPropertyDescriptor(HTMLCanvasElement.prototype, "width");
  Object.defineProperty(HTMLCanvasElement.prototype, "width", {
    get,
    set(width) {
      Object.assign(this, { texts: [], circles: [] });
      set.call(this, width);
    },
  });
}

const textsOn = (selector) => $(selector).texts.map(({ text }) => text);

// spoiltTexts returns those on a canvas that leave it or touch another.
function spoiltTexts(selector) {
  const { texts, clientWidth, clientHeight } = $(selector);
  const touch = (a, b) => a !== b && a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
  const leaves = (a) => a.x < 0 || a.y < 0 || a.x + a.width > clientWidth || a.y + a.height > clientHeight;
  return texts.filter((a) => leaves(a) || texts.some((b) => touch(a, b))).map(({ text }) => text);
}

// colourOn returns that of a canvas at shares of its width and height, to the nearest ten levels.
function colourOn(selector, x, y) {
  const canvas = $(selector);
  return [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data.slice(0, 3)].map((level) => 10 * Math.round(level / 10));
}

// isUncovered reports whether the whole of an element is in the window, with nothing over its middle.
function isUncovered(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
}

// The rest scroll to an element, and return a point of the window.

async function pointIn(element, place) {
  element.scrollIntoView({ block: "center" });
  await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const rect = element.getBoundingClientRect();
  const [x, y] = place(rect);
  return { x: rect.left + x, y: rect.top + y };
}

const middle = ({ width, height }) => [width / 2, height / 2];
const within = (selector, x = 0.5, y = 0.5) => pointIn($(selector), ({ width, height }) => [x * width, y * height]);
const button = (label) => pointIn($$("button").find((element) => element.textContent.startsWith(label)), middle);

function written(selector, start) {
  const { x, y } = $(selector).texts.find(({ text }) => text.startsWith(start));
  return pointIn($(selector), () => [x + 3, y + 6]);
}
