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
    class: group,
    path,
    picture,
    outlier: Boolean(outlier),
    ...Object.fromEntries(values.map((value, place) => [report.results[place], value ?? undefined])),
  }));
}

export const images = report.classes.flatMap((group) => group.images);

// Only the worst images have `neighbours`. Two classes may use one path, so it takes both to name an image.
const byName = new Map(images.map((image) => [JSON.stringify([image.class.name, image.path]), image]));
const named = (name, path) => byName.get(JSON.stringify([name, path]));
for (const [name, path, nearest] of report.neighbours) {
  named(name, path).neighbours = nearest.map((near) => ({ image: named(near[0], near[1]), distance: near[2] }));
}

export const has = (image, finding) => image.findings?.split(" ").includes(finding) ?? false;

// An unlabelled model has one class, with a sector for each kind of image. Others have none.
export const { sectors } = report.classes[0];

export const total = (key) => report.classes.reduce((sum, group) => sum + group[key], 0);

export const totalWith = (finding) => report.classes.reduce((sum, group) => sum + (group.findings[finding] ?? 0), 0);

export const groupSizes = new Map();
for (const [group, size] of report.classes.flatMap((each) => each.groupSizes)) {
  groupSizes.set(group, (groupSizes.get(group) ?? 0) + size);
}

export const pictureUrl = ({ picture }) => `data:image/${picture.startsWith("/") ? "jpeg" : "png"};base64,${picture}`;

export const linkTo = (image) => `#disk/${image.class.index}/${image.rank}`;
