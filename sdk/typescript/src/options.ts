export interface ClientOptions {
  /** Is sent with every call, once the store has keys. */
  key?: string | undefined;
  /** "default" unless given. */
  tenant?: string | undefined;
  /** The user whom the catalogue's audit trail names. */
  user?: string | undefined;
  /** Another client's token, whose writes this one's reads then show too. */
  token?: string | undefined;
  /** Milliseconds for each call with its retries: 30,000 unless given, and `Infinity` for no limit. */
  timeout?: number | undefined;
  /** Milliseconds for which a call is tried again, from its first failure: 10,000 unless given. */
  retryFor?: number | undefined;
  tls?: TlsOptions | undefined;
}

/** Certificates and keys are the text of PEM files. */
export interface TlsOptions {
  /** The authorities to trust, in place of Node's. */
  ca?: string | Uint8Array;
  cert?: string | Uint8Array;
  key?: string | Uint8Array;
  /** The name that the server's certificate has, if the address has another. */
  servername?: string;
}

export interface CallOptions {
  /** Milliseconds, in place of the client's. An iterator over pages has so long for each page. */
  timeout?: number | undefined;
  signal?: AbortSignal | undefined;
}

export interface RestoreOptions extends CallOptions {
  /** Allows a tenant that has data, which is lost. */
  replace?: boolean | undefined;
}

export type Bytes = Uint8Array | AsyncIterable<Uint8Array>;

export interface Backup {
  /** The token of the backup's moment. */
  token: string;
  /** Throws if the file is cut short. */
  file: AsyncIterable<Uint8Array>;
}
