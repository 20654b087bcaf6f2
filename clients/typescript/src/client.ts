/** What a phone needs of Dateline, as promises. The generated clients cover the rest of the API. */

import { randomUUID } from "node:crypto";
import { type CallOptions, credentials, Metadata, type ServiceError, status } from "@grpc/grpc-js";
import { CatalogServiceClient, type Category } from "../build/generated/dateline/v1/catalog_service.js";
import type { Rejection } from "../build/generated/dateline/v1/common.js";
import { Event } from "../build/generated/dateline/v1/event.js";
import {
  type DeepPartial,
  FeedServiceClient,
  RecommendRequest,
  type RecommendResponse,
} from "../build/generated/dateline/v1/feed_service.js";
import { Reader, ReaderServiceClient } from "../build/generated/dateline/v1/reader_service.js";
import serviceConfig from "../build/generated/service_config.json" with { type: "json" };

export { EventKind } from "../build/generated/dateline/v1/event.js";
export { Strategy } from "../build/generated/dateline/v1/feed_service.js";

const MAX_BATCH = 1000;

/** A failed call. `reason` is stable, such as PAGE_TOKEN_EXPIRED. */
export class DatelineError extends Error {
  readonly code: status;
  readonly reason: string;

  constructor(error: ServiceError) {
    super(error.details);
    this.code = error.code;
    this.reason = String(error.metadata.get("dateline-reason")[0] ?? status[error.code]);
  }
}

/** An event with a new id, stamped now. Build it once, so that a second upload counts for nothing. */
export function event(fields: DeepPartial<Event>): Event {
  return Event.create({ id: randomUUID(), eventTime: new Date(), ...fields });
}

type Done<Reply> = (error: ServiceError | null, reply: Reply) => void;
type Method<Request, Reply> = (request: Request, metadata: Metadata, options: CallOptions, done: Done<Reply>) => unknown;

export class Dateline {
  /** Store it after `signUp`, and pass it to the constructor on the next launch. */
  token: string;
  readonly catalog: CatalogServiceClient;
  readonly feeds: FeedServiceClient;
  readonly readers: ReaderServiceClient;
  private readonly timeoutMs: number;

  /** `address` is HOST:PORT. Use `plaintext` only for a server on this machine. */
  constructor(address: string, { token = "", plaintext = false, timeoutMs = 30_000 } = {}) {
    const security = plaintext ? credentials.createInsecure() : credentials.createSsl();
    const options = { "grpc.service_config": JSON.stringify(serviceConfig) };
    this.feeds = new FeedServiceClient(address, security, options);
    const shared = { channelOverride: this.feeds.getChannel() };
    this.catalog = new CatalogServiceClient(address, security, shared);
    this.readers = new ReaderServiceClient(address, security, shared);
    this.token = token;
    this.timeoutMs = timeoutMs;
  }

  /** Creates a reader and takes on their token. */
  async signUp(profile: DeepPartial<Reader> = {}, requestId: string = randomUUID()): Promise<Reader> {
    const request = { reader: Reader.create(profile), requestId };
    const { reader, token } = await this.call(this.readers.createReader.bind(this.readers), request);
    this.token = token;
    return reader!;
  }

  /** Uploads any number of events, and returns those not stored. Safe to call again. */
  async record(events: Event[]): Promise<Rejection[]> {
    const rejected: Rejection[] = [];
    for (let start = 0; start < events.length; start += MAX_BATCH) {
      const request = { events: events.slice(start, start + MAX_BATCH), sendTime: new Date() };
      const { rejections } = await this.call(this.feeds.recordEvents.bind(this.feeds), request);
      rejected.push(...rejections.map((each) => ({ ...each, index: start + each.index })));
    }
    return rejected;
  }

  /** One page of the reader's feed. */
  feed(request: DeepPartial<RecommendRequest> = {}): Promise<RecommendResponse> {
    return this.call(this.feeds.recommend.bind(this.feeds), RecommendRequest.create(request));
  }

  async categories(): Promise<Category[]> {
    const found: Category[] = [];
    let pageToken = "";
    do {
      const request: { pageToken: string } = { pageToken };
      const page = await this.call(this.catalog.listCategories.bind(this.catalog), request);
      found.push(...page.categories);
      pageToken = page.nextPageToken;
    } while (pageToken);
    return found;
  }

  /** Makes any unary call with the token and a deadline. */
  call<Request, Reply>(method: Method<Request, Reply>, request: Request): Promise<Reply> {
    const metadata = new Metadata();
    if (this.token) metadata.set("authorization", `Bearer ${this.token}`);
    return new Promise((resolve, reject) => {
      method(request, metadata, { deadline: Date.now() + this.timeoutMs }, (error, reply) =>
        error ? reject(new DatelineError(error)) : resolve(reply),
      );
    });
  }

  close(): void {
    this.feeds.close();
  }
}
