// What the modules pass among themselves. Names and paths are as they are on the wire; see readable() in words.js.

interface Point {
  x: number;
  y: number;
}

/** The empty verdict takes a decision back. */
type Verdict = "keep" | "drop" | "relabel" | "";

interface Decision {
  verdict: Verdict;
  newClass: string;
  author: string;
  time: string;
  revision: number;
}

/** A row of the ranking, or a file that was dropped on the page, which has no rank. */
interface Row extends Point {
  key: string;
  path: string;
  className: string;
  rank?: number;
  typicality: number;
  norm: number;
  outlier: boolean;
  findings: string[];
  suggestedClass?: string;
  duplicateOf?: string;
  duplicateKind?: string;
  kind?: number;
  labelQuality?: number;
  group?: number;
  decision?: Decision;
}

interface ClassSummary {
  name: string;
  count: number;
  threshold?: number;
  findings: Record<string, number>;
}

interface ModelSummary {
  /** NAME@VERSION */
  name: string;
  aliases: string[];
  dataset: string;
  imageCount: number;
  skippedCount: number;
  kindCount: number;
  hasPictures: boolean;
  classes: ClassSummary[];
  options: string[][];
  /** What a report has left out. */
  sampling?: string;
}

/** As in BrowseImagesRequest. */
interface Query {
  list?: string;
  className?: string;
  search?: string;
  decision?: string;
  minNorm?: number;
  maxLabelQuality?: number;
  group?: number;
  kind?: number;
  typicalFirst?: boolean;
}

interface Progress {
  revision: number;
  keep: number;
  drop: number;
  relabel: number;
  lists: Map<string, { count: number; decided: number }>;
}

interface NewDecision {
  key: string;
  verdict: Verdict;
  newClass: string;
  ifRevision?: number;
}

interface Change {
  key: string;
  before?: Decision;
  after: Decision;
}

interface Evidence {
  row: Row;
  reasons: string[];
  neighbours: Row[];
  original?: Row;
  prototypes: Row[];
  suggestedPrototypes: Row[];
  heatMap?: HeatMap;
}

/** As in images.proto. */
interface HeatMap {
  columns: number;
  rows: number;
  values: number[];
  oddestRegion: { left?: number; top?: number; width: number; height: number; frameWidth: number; frameHeight: number };
}

interface PictureFile {
  file?: Blob;
  /** Why it is only the thumbnail. */
  shortfall?: string;
}

/** One model and its decisions: a daemon's, or those within a report. */
interface Source {
  model: ModelSummary;
  browse(query: Query, size: number, token?: string, signal?: AbortSignal): Promise<{ rows: Row[]; next: string }>;
  count(query: Query, signal?: AbortSignal): Promise<number>;
  disk(className: string, count: number, around?: Point): Promise<Row[]>;
  inspect(key: string, withNeighbours: boolean, signal?: AbortSignal): Promise<Evidence>;
  pictures(keys: string[], side: number): Promise<PictureFile[]>;
  skips(): Promise<string[][]>;
  progress(): Promise<Progress>;
  decide(decisions: NewDecision[]): Promise<Change[]>;
  /** With a revision, those since then. Without, all that stand. */
  decisions(
    afterRevision?: number,
  ): AsyncIterable<{ key: string; path: string; className: string; decision: Decision }>;
  /** Scores a new image. A report cannot. */
  judge?(file: File): Promise<Evidence>;
}

/** What the pages of one model work with. */
interface Review {
  source: Source;
  desk: import("./desk.js").Desk;
  pictures: import("./pictures.js").Pictures;
}

type Route = Record<string, string | undefined>;

type Child = Node | string | false | 0 | null | undefined | Child[];

/** A message of the API, as JSON. */
// biome-ignore lint/suspicious/noExplicitAny: the protos say what each holds
type Message = Record<string, any>;
