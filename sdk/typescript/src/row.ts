/** What the client needs of a row in the server's table of calls. */
export interface Row {
  name: string;
  /** A call is gathered with others, or goes alone. A long one goes alone, and has no default timeout. */
  travel: "gathered" | "alone" | "long";
  /** Whether it is on no tenant. */
  global: boolean;
  writes: boolean;
  takesRequestId: boolean;
  takesAfter: boolean;
}
