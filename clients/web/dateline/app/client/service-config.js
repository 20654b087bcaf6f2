export default {
    "methodConfig": [
        {
            "name": [
                { "service": "dateline.v1.AdminService" },
                { "service": "dateline.v1.CatalogService" },
                { "service": "dateline.v1.ExperimentService" },
                { "service": "dateline.v1.FeedService" },
                { "service": "dateline.v1.ReaderService" },
                { "service": "dateline.v1.ReportService" },
                { "service": "dateline.v1.SourceService" }
            ],
            "retryPolicy": {
                "maxAttempts": 5,
                "initialBackoff": "0.25s",
                "maxBackoff": "4s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "ABORTED"]
            }
        },
        {
            "name": [
                { "service": "dateline.v1.ReaderService", "method": "DeleteReader" },
                { "service": "dateline.v1.ReaderService", "method": "MergeReader" },
                { "service": "dateline.v1.ReaderService", "method": "RevokeTokens" }
            ]
        }
    ]
};
