/** The types that the dashboard's scripts name in comments. They are checked here, where the tools and the API's types are. */
import type { components } from "../generated/api";

declare global {
  type Schemas = components["schemas"];
  type Action = Schemas["Action"];
  type Attached = Schemas["File"];
  type Card = Schemas["Card"];
  type Markup = Schemas["Markup"];
  type Overview = Schemas["Overview"];
  type Remark = Schemas["Remark"];
  type Row = Schemas["Row"];

  type Attributes = Record<string, string | number | boolean | undefined | ((event: never) => unknown)>;
  type Part = Node | string | false | null | undefined;
  type Child = Part | Part[];
  type Loaded<T> = { value?: T; error?: string };
  /** `name` is its entry in the menu. A message that it `shows` itself needs no toast. */
  type Page = {
    name: string;
    shows?(message: { card: Card; cause: string; session: string }): boolean;
    draw(overview: Overview): { title: string; body: Child };
  };
}
