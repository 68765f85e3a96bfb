package db

import (
	"context"
	"embed"
	"fmt"
	"io/fs"

	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
)

// Both folders hold the same numbered migrations. A released one is never changed.
//
//go:embed migrations
var migrations embed.FS

const versionTable = "schema_versions"

func isPostgres(pool *sqlx.DB) bool { return pool.DriverName() == "pgx" }

func migrator(pool *sqlx.DB) (*goose.Provider, error) {
	dialect, folder := goose.DialectSQLite3, "migrations/sqlite"
	if isPostgres(pool) {
		dialect, folder = goose.DialectPostgres, "migrations/postgres"
	}
	files, err := fs.Sub(migrations, folder)
	if err != nil {
		return nil, err
	}
	return goose.NewProvider(dialect, pool.DB, files, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
}

// schemaVersion returns the number of a store's last migration, or 0 if it is new. It only reads,
// and refuses a store of a newer release.
func schemaVersion(ctx context.Context, pool *sqlx.DB) (int64, error) {
	q := querier{ctx: ctx, on: pool}
	find := `SELECT count(*) > 0 FROM sqlite_master WHERE name = ?`
	if isPostgres(pool) {
		find = `SELECT to_regclass(?) IS NOT NULL`
	}
	var exists bool
	if err := q.get(&exists, find, versionTable); err != nil || !exists {
		return 0, err
	}
	var version int64
	if err := q.get(&version, `SELECT coalesce(max(version_id), 0) FROM `+versionTable); err != nil {
		return 0, err
	}
	provider, err := migrator(pool)
	if err != nil {
		return 0, err
	}
	sources := provider.ListSources()
	if known := sources[len(sources)-1].Version; version > known {
		return 0, fmt.Errorf("the store was written by a newer release of playhook (schema %d; this release knows %d), and is left untouched", version, known)
	}
	return version, nil
}

func upgradeSchema(ctx context.Context, pool *sqlx.DB) error {
	if _, err := schemaVersion(ctx, pool); err != nil {
		return err
	}
	provider, err := migrator(pool)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("upgrading the store: %w", err)
	}
	return nil
}
