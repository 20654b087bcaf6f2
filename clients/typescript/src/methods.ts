/** The names of the API's calls, and the types of their messages. */

import type { AdminService } from "./generated/dateline/v1/admin_service.js";
import type { CatalogService } from "./generated/dateline/v1/catalog_service.js";
import type { ExperimentService } from "./generated/dateline/v1/experiment_service.js";
import type { FeedService } from "./generated/dateline/v1/feed_service.js";
import type { ReaderService } from "./generated/dateline/v1/reader_service.js";
import type { ReportService } from "./generated/dateline/v1/report_service.js";
import type { SourceService } from "./generated/dateline/v1/source_service.js";

type Named<Name extends string, Service> = {
  [M in keyof Service & string as `${Name}/${M}`]: Service[M];
};

type Methods = Named<"AdminService", AdminService> &
  Named<"CatalogService", CatalogService> &
  Named<"ExperimentService", ExperimentService> &
  Named<"FeedService", FeedService> &
  Named<"ReaderService", Omit<ReaderService, "ExportReader">> &
  Named<"ReportService", ReportService> &
  Named<"SourceService", SourceService>;

/** A call with one reply, such as "FeedService/Recommend". */
export type Method = keyof Methods;
export type Request<M extends Method> = Parameters<Methods[M]>[0];
export type Reply<M extends Method> = Awaited<ReturnType<Methods[M]>>;
