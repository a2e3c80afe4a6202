export { Client, Session } from "./client";
export { DeadlineExceededError, TaographError } from "./error";
export * from "./generated/errors";
export type * from "./generated/types";
export type * from "./options";
export type * from "./values";
