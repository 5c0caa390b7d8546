// Line drawings on a grid of 24.

const circle = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

const paths = {
  overview: "M4 4h7v9H4zM14 4h6v5h-6zM14 12h6v8h-6zM4 16h7v4H4z",
  disk: `${circle}M12 3a15.6 15.6 0 0 0 7.8 13.5a15.6 15.6 0 0 0-15.6 0A15.6 15.6 0 0 0 12 3`,
  images: "M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15.5 9h.01",
  decisions: `${circle}M8 12.5l3 3 5-6`,
  models: "M12 3l9 5-9 5-9-5zM3 12.5l9 5 9-5M3 16.5l9 5 9-5",
  jobs: `${circle}M12 7v5l3 2`,
  keep: "M5 12.5l5 5 9-11",
  drop: "M5 7h14M10 4h4M7 7l1 13h8l1-13",
  relabel: "M4 4h8l8 8-8 8-8-8zM8.5 8.5h.01",
  undo: "M9 5L4 10l5 5M4 10h11a5 5 0 0 1 0 10h-3",
  close: "M6 6l12 12M18 6L6 18",
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  enlarge: "M14 4h6v6M20 4l-6 6M10 20H4v-6M4 20l6-6",
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  theme: "M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5z",
  keys: "M3 6h18v12H3zM7 10h.01M11 10h.01M15 10h.01M8 14.5h8",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  centre: `${circle}M12 9v6M9 12h6`,
};

/** @param {keyof typeof paths} name */
export function icon(name) {
  const space = "http://www.w3.org/2000/svg";
  const drawing = document.createElementNS(space, "svg");
  drawing.setAttribute("viewBox", "0 0 24 24");
  drawing.ariaHidden = "true";
  drawing.appendChild(document.createElementNS(space, "path")).setAttribute("d", paths[name]);
  return drawing;
}
