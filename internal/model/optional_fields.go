package model

import (
	"errors"
	"maps"
	"net/http"
	"regexp"
	"sync"

	"wardcouncil.io/ward/internal/model/chat"
)

// rejectedFields is the set of optional request fields that a server is known to reject.
// A model's name cannot predict them: on Azure and behind gateways it is arbitrary.
type rejectedFields struct {
	mu    sync.Mutex
	names map[string]bool
}

func (r *rejectedFields) newRequestFields() *optionalFields {
	r.mu.Lock()
	defer r.mu.Unlock()
	fields := &optionalFields{omitted: map[string]bool{}, included: map[string]string{}}
	maps.Copy(fields.omitted, r.names)
	return fields
}

// record adds the fields that a successful request omitted. A failed request does not show that they were the cause.
func (r *rejectedFields) record(fields *optionalFields) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.names == nil {
		r.names = map[string]bool{}
	}
	maps.Copy(r.names, fields.omitted)
}

// optionalFields tracks the optional fields of one request across its attempts.
type optionalFields struct {
	omitted map[string]bool
	// included maps each field of the current attempt to the pattern of the error message that rejects it.
	included map[string]string
}

// include reports whether to send the field name, which an error message that matches pattern rejects.
func (o *optionalFields) include(name, pattern string) bool {
	if !o.omitted[name] {
		o.included[name] = pattern
	}
	return !o.omitted[name]
}

// includeField reports whether to send a field that the server rejects by its own name.
func (o *optionalFields) includeField(name string) bool {
	return o.include(name, `\b`+regexp.QuoteMeta(name)+`\b`)
}

// omitRejected omits the included fields that err rejects, and reports whether there were any.
func (o *optionalFields) omitRejected(err error) bool {
	failure, ok := errors.AsType[*chat.Error](err)
	if !ok || failure.Kind != chat.Permanent || (failure.StatusCode != http.StatusBadRequest && failure.StatusCode != http.StatusUnprocessableEntity) {
		return false
	}
	previousCount := len(o.omitted)
	for name, pattern := range o.included {
		if matched, _ := regexp.MatchString(pattern, failure.Message); matched { // an invalid pattern matches nothing
			o.omitted[name] = true
		}
	}
	return len(o.omitted) > previousCount
}
