/** A value as it comes back. A whole number that a `number` cannot hold exactly is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | { [field: string]: Json };

export type Props = Record<string, Json>;

/** A time in RFC 3339. It comes back as text, since a `Date` would lose its microseconds. */
export type Time = string;

/** A number with a unit, such as "500ms" or "168h". */
export type Duration = string;

export type Scalar = null | boolean | number | bigint | string;

export interface Condition {
  in?: readonly Scalar[];
  ne?: Scalar;
  gt?: number | bigint | string;
  gte?: number | bigint | string;
  lt?: number | bigint | string;
  lte?: number | bigint | string;
  prefix?: string;
}

/** The value of each field, or a condition on it. All must hold. */
export type Where = Readonly<Record<string, Scalar | Condition>>;
