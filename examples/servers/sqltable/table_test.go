package sqltable

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/keystress/keystress/properties"
)

const sweepEvery = 200 * time.Millisecond

// A table keeps entries as rows with a deadline. Reads pass over the expired ones,
// and a janitor deletes them.
type table struct {
	db          *sql.DB
	stopJanitor context.CancelFunc
	janitorErr  chan error
}

func openTable(dir string) (properties.Store, error) {
	db, err := sql.Open("sqlite", filepath.Join(dir, "db")+"?_pragma=journal_mode(wal)&_pragma=synchronous(off)")
	if err != nil {
		return properties.Store{}, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer at a time
	_, err = db.Exec(`CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value TEXT, deadline INTEGER)`)
	if err != nil {
		return properties.Store{}, errors.Join(err, db.Close())
	}
	running, stop := context.WithCancel(context.Background())
	t := &table{db: db, stopJanitor: stop, janitorErr: make(chan error)}
	go func() { t.janitorErr <- t.sweepUntil(running) }()
	return properties.Store{Set: t.set, Get: t.get, Delete: t.delete, Scan: t.scan, Held: t.held, Close: t.close}, nil
}

func now() int64 { return time.Now().UnixMilli() }

func (t *table) sweepUntil(running context.Context) error {
	for ticks := time.Tick(sweepEvery); ; {
		select {
		case <-running.Done():
			return nil
		case <-ticks:
			if _, err := t.db.Exec(`DELETE FROM entries WHERE deadline <= ?`, now()); err != nil {
				return err
			}
		}
	}
}

func (t *table) set(key, value string, ttl time.Duration) error {
	_, err := t.db.Exec(`REPLACE INTO entries VALUES (?, ?, ?)`, []byte(key), value, now()+ttl.Milliseconds())
	return err
}

func (t *table) get(key string) (value string, found bool, err error) {
	err = t.db.QueryRow(`SELECT value FROM entries WHERE key = ? AND deadline > ?`, []byte(key), now()).Scan(&value)
	if errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	}
	return value, err == nil, err
}

func (t *table) delete(key string) error {
	_, err := t.db.Exec(`DELETE FROM entries WHERE key = ?`, []byte(key))
	return err
}

func (t *table) scan(visit func(key, value string) bool) error {
	rows, err := t.db.Query(`SELECT key, value FROM entries WHERE deadline > ?`, now())
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var key, value string
		if err := rows.Scan(&key, &value); err != nil || !visit(key, value) {
			return err
		}
	}
	return rows.Err()
}

func (t *table) held() (rows int, err error) {
	err = t.db.QueryRow(`SELECT count(*) FROM entries`).Scan(&rows)
	return rows, err
}

func (t *table) close() error {
	t.stopJanitor()
	return errors.Join(<-t.janitorErr, t.db.Close())
}

func TestSQLTable(t *testing.T) {
	properties.TestStore(t, openTable,
		properties.StoreTraits{RealClock: true, Durable: true, ReclaimWithin: sweepEvery})
}
