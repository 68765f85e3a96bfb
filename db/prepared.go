package db

import (
	"context"
	"database/sql"
	"strings"

	"github.com/jmoiron/sqlx"
)

const maxPrepared = 256

// preparedWrites keeps the SQLite writer's statements compiled.
// The driver's own cache leaves writes out while foreign keys are on, for the sake of a pragma that the store never uses.
// Only the writer's goroutine uses it.
type preparedWrites struct {
	statements map[string]*sqlx.Stmt
	// missed are prepared after their transaction, which holds the pool's one connection.
	missed []string
}

// preparedTx is a transaction that uses preparedWrites.
type preparedTx struct {
	*sqlx.Tx
	cache *preparedWrites
}

func (tx preparedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if statement := tx.cache.find(query); statement != nil {
		return tx.StmtxContext(ctx, statement).ExecContext(ctx, args...)
	}
	return tx.Tx.ExecContext(ctx, query, args...)
}

func (tx preparedTx) QueryRowxContext(ctx context.Context, query string, args ...any) *sqlx.Row {
	if statement := tx.cache.find(query); statement != nil {
		return tx.StmtxContext(ctx, statement).QueryRowxContext(ctx, args...)
	}
	return tx.Tx.QueryRowxContext(ctx, query, args...)
}

func (p *preparedWrites) find(query string) *sqlx.Stmt {
	statement := p.statements[query]
	verb, _, _ := strings.Cut(query, " ")
	if statement == nil && (verb == "INSERT" || verb == "UPDATE" || verb == "DELETE") && !strings.Contains(query, ";") {
		p.missed = append(p.missed, query)
	}
	return statement
}

func (p *preparedWrites) prepareMissed(pool *sqlx.DB) {
	for _, query := range p.missed {
		if p.statements[query] != nil {
			continue
		}
		if p.statements == nil || len(p.statements) == maxPrepared {
			p.reset()
		}
		// A statement that fails here has failed its write already.
		if statement, err := pool.Preparex(query); err == nil {
			p.statements[query] = statement
		}
	}
	p.missed = nil
}

func (p *preparedWrites) reset() {
	for _, statement := range p.statements {
		_ = statement.Close()
	}
	p.statements = map[string]*sqlx.Stmt{}
}
