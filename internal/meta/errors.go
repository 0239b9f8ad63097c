package meta

import (
	"errors"
	"net/http"
	"strings"

	"github.com/shardsmith/shardsmith/index/mapping"
	"github.com/shardsmith/shardsmith/internal/failure"
)

// blame returns an error about the index.
func (x *Index) blame(errorType, format string, args ...any) *failure.Error {
	return failure.New(http.StatusBadRequest, errorType, format, args...).With("index", x.Name).With("index_uuid", x.UUID)
}

// ClosedError returns the error of a request that needs the index to be open.
func (x *Index) ClosedError() *failure.Error { return x.blame("index_closed_exception", "closed") }

func invalidIndexName(name string, cause any) error {
	return failure.New(http.StatusBadRequest, "invalid_index_name_exception", "Invalid index name [%.300s], %.600v", name, cause).
		With("index", name).With("index_uuid", "_na_")
}

func invalidAliasName(name string, cause any) error {
	return failure.New(http.StatusBadRequest, "invalid_alias_name_exception", "Invalid alias name [%.300s], %.600v", name, cause)
}

func noWriteIndex(alias string) error {
	return failure.Invalid("no write index is defined for alias [%s]: set is_write_index to true for one of its indices", alias)
}

func aliasesNotFound(aliases []string) error {
	return failure.New(http.StatusNotFound, "aliases_not_found_exception", "aliases [%s] missing", strings.Join(aliases, ", ")).
		With("resource.type", "aliases").With("resource.id", strings.Join(aliases, ","))
}

// ConfigError translates an error of package mapping about a config, or a change to one.
func ConfigError(err error) error {
	if err == nil {
		return nil
	}
	cause := failure.Invalid("%s", strings.ReplaceAll(err.Error(), "\n", "; "))
	if !errors.Is(err, mapping.ErrDefinition) {
		return cause
	}
	e := failure.New(http.StatusBadRequest, "mapper_parsing_exception", "Failed to parse mapping: %s", cause.Reason)
	e.Cause = cause
	return e
}
