-- +goose Up
CREATE TABLE tokens (
    number      BIGINT PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    digest      TEXT NOT NULL UNIQUE,
    name        TEXT NOT NULL,
    scopes      TEXT NOT NULL,
    templates   TEXT NOT NULL,
    credentials TEXT NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  TIMESTAMPTZ NOT NULL,
    expires_at  TIMESTAMPTZ
);

CREATE TABLE things (
    kind       TEXT NOT NULL,
    name       TEXT NOT NULL,
    updated_by TEXT NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL,
    body       BYTEA NOT NULL,
    bulk       BYTEA NOT NULL,
    PRIMARY KEY (kind, name)
);

CREATE TABLE host_keys (
    address    TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    updated_at TIMESTAMPTZ NOT NULL
);

CREATE TABLE audit (
    number     BIGINT PRIMARY KEY,
    created_at TIMESTAMPTZ NOT NULL,
    actor      TEXT NOT NULL,
    actor_name TEXT NOT NULL,
    action     TEXT NOT NULL,
    target     TEXT NOT NULL
);
CREATE INDEX audit_by_actor ON audit (actor, number);
CREATE INDEX audit_by_target ON audit (target, number);
