import type { components } from "../generated/api";

type Schemas = components["schemas"];
export type Accepted = Schemas["Accepted"];
export type Action = Schemas["Action"];
export type Attached = Schemas["File"];
export type Card = Schemas["Card"];
export type CommandInfo = Schemas["CommandInfo"];
export type Document = Schemas["Document"];
export type EditorContext = Schemas["EditorContext"];
export type Message = Schemas["MessageEvent"];
export type NewMessage = Schemas["NewMessage"];
export type Opened = Schemas["Opened"];
export type Opening = Schemas["Opening"];
export type OpenRequest = Schemas["OpenRequest"];
export type Overview = Schemas["Overview"];
export type Problem = Schemas["Problem"];
export type Row = Schemas["Row"];
export type Transcript = Schemas["Transcript"];
export type View = Schemas["View"];
export type ViewsEvent = Schemas["ViewsEvent"];

export type ToPanel =
  { transcript: Transcript } | { problem: string } | { unsent: string } | { offered: string } | { attached: string[] };
export type FromPanel =
  | { kind: "ready" }
  | { kind: "send"; text: string; replyTo: string }
  | { kind: "attach"; file: Attached }
  | { kind: "detach"; index: number }
  | { kind: "problem"; text: string }
  | { kind: "press"; action: Action }
  | { kind: "menu"; row?: Row }
  | { kind: "document"; document: Document }
  | { kind: "changes"; rows: Row[] }
  | { kind: "file"; file: Attached }
  | { kind: "shell"; line: string };
