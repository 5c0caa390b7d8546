// The report's data, as server/report/html_report.cc writes it.

export const report = JSON.parse(document.getElementById("data").textContent);

// See proto/wire/text.h for how a byte that is not UTF-8 is written.
const strayByte = /\uFFFD([0-9a-f]{2})/g;

export const readable = (wire) => wire.replace(strayByte, "\\x$1");

export const bytesOf = (wire) =>
  wire.split(strayByte).map((part, index) => (index % 2 ? Uint8Array.of(Number.parseInt(part, 16)) : part));

for (const [index, group] of report.classes.entries()) {
  group.index = index;
  group.images = group.images.map(([path, picture, outlier, ...values]) => ({
    group,
    path,
    picture,
    outlier: Boolean(outlier),
    ...Object.fromEntries(values.map((value, place) => [report.results[place], value ?? undefined])),
  }));
}

export const images = report.classes.flatMap((group) => group.images);

// An unlabelled model has one class, with a sector for each kind of image. Others have none.
export const { sectors } = report.classes[0];

export const total = (key) => report.classes.reduce((sum, group) => sum + group[key], 0);

export const pictureUrl = ({ picture }) => `data:image/${picture.startsWith("/") ? "jpeg" : "png"};base64,${picture}`;

export const linkTo = (image) => `#disk/${image.group.index}/${image.rank}`;
