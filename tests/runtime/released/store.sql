-- A store as release 0.1.0 left it, with one task of `project` waiting for an answer.
BEGIN TRANSACTION;
CREATE TABLE dockyard_entries (
            namespace TEXT NOT NULL,
            key BLOB NOT NULL,
            value TEXT NOT NULL,
            expires_at REAL,
            PRIMARY KEY (namespace, key)
        );
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'726571756573742F3035376231653562653731666237313036643637636465393063393762656333','{"arguments":{},"principal":null,"meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientInfo":{"name":"dockyard","version":"0.1.0"},"io.modelcontextprotocol/clientCapabilities":{"elicitation":{},"sampling":{},"roots":{},"extensions":{"io.modelcontextprotocol/tasks":{}}}},"client":"dockyard","protocol_version":"2026-07-28","capabilities":["elicitation","roots","sampling","tasks"],"trace_flags":""}',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'6163746976652F6C6F63616C','1',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'72756E6E65722F34613337333664373664656539343032','1798908508.1268198',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'6475652F30303030343935323530383439333132353036332F3035376231653562653731666237313036643637636465393063393762656333','1',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'6F776E65642F6C6F63616C2F30303030313739383930383439333132353036332F3035376231653562653731666237313036643637636465393063393762656333','1',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'666565642F30303030303030303030303030303031','{"057b1e5be71fb7106d67cde90c97bec3":"working"}',1.79890861312696194646e+09);
INSERT INTO "dockyard_entries" VALUES('/slipway/steps',X'61613830316633383035616639383835346132316466393534636435393962322F71756F7465','{"format":1,"result":"{\"price\":\"12.50\"}"}',8.10610849314694881413e+09);
INSERT INTO "dockyard_entries" VALUES('/slipway/steps',X'61613830316633383035616639383835346132316466393534636435393962322F6E616D6573','{"format":1,"result":"[\"before\"]"}',8.1061084931612205507e+09);
INSERT INTO "dockyard_entries" VALUES('/slipway/app/%C3%A9%2F1',X'7469646573','{"high":12}',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/steps',X'61613830316633383035616639383835346132316466393534636435393962322F73746F7265','{"format":1,"result":"null"}',8.10610849317530250505e+09);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'7461736B2F3035376231653562653731666237313036643637636465393063393762656333','{"format":1,"id":"jcrYYnZkAImLDKeQ6eM5ms48iS6D4jUK","key":"057b1e5be71fb7106d67cde90c97bec3","tool":"repair","owner":"local","created_at":1798908493.125063,"updated_at":1798908493.1872706,"ttl_millis":3153600000000,"trace_id":"f3a2761259098f28aba58b02b4dd455d","span_id":"877d27d325ba9435","conversation":"{\"format\":1,\"call_id\":\"aa801f3805af98854a21df954cd599b2\",\"asked\":{\"confirm\":\"411848b258ce51d9e98ed003340b077c\"},\"answers\":{}}","is_idempotent":false,"status":"input_required","message":null,"fraction":null,"questions":{"confirm":["confirm",{"method":"elicitation/create","params":{"mode":"form","message":"Repair for 12.50?","requestedSchema":{"type":"object","properties":{"approved":{"type":"boolean","title":"Approved"},"days":{"type":"integer","minimum":1,"title":"Days","default":1},"code":{"type":"string","title":"Code","default":"a"}},"required":["approved"]}}}]},"used_keys":["confirm"],"claim":null,"interruptions":0,"outcome":null}',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'66656564','2',NULL);
INSERT INTO "dockyard_entries" VALUES('/slipway/tasks',X'666565642F30303030303030303030303030303032','{"057b1e5be71fb7106d67cde90c97bec3":"input_required"}',1.7989086131874649525e+09);
CREATE TABLE dockyard_migrations (version INTEGER PRIMARY KEY, applied_at REAL NOT NULL);
INSERT INTO "dockyard_migrations" VALUES(1,1.79890849299996137622e+09);
CREATE INDEX dockyard_entries_by_expiry ON dockyard_entries (expires_at)
            WHERE expires_at IS NOT NULL;
COMMIT;
