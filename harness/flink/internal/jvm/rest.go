package jvm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/keystress/keystress/internal/redact"
)

// requestTimeout is generous, since a job is submitted with its jars.
const requestTimeout = 2 * time.Minute

// ErrUnauthorized is wrapped by the error for a request that a cluster refuses for
// want of the right credentials.
var ErrUnauthorized = errors.New("the credentials are missing or wrong")

// An api is a cluster's REST API.
type api struct {
	client *http.Client
	base   *url.URL
	// credentials masks those of base. All text from the server or the client passes
	// through it before it is shown, since either may quote the request.
	credentials *strings.Replacer
}

func newAPI(base *url.URL) api {
	client := &http.Client{
		Timeout:       requestTimeout,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment},
		CheckRedirect: stayOnHost,
	}
	return api{client, base, redact.Credentials(base)}
}

// stayOnHost refuses a redirect to a host that the user did not name, which would
// get the query in the Referer header.
func stayOnHost(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 10
	switch {
	case !strings.EqualFold(next.URL.Hostname(), earlier[0].URL.Hostname()):
		target := redact.URL(next.URL.String())
		return fmt.Errorf("it redirects to another host, %s; give that URL if you trust it", target)
	case len(earlier) >= maxRedirects:
		return errors.New("it redirects without end")
	}
	return nil
}

// url returns the URL of a route, which may have a query.
func (a api) url(route string) string {
	route, query, _ := strings.Cut(route, "?")
	u := a.base.JoinPath(route)
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	return u.String()
}

// A maskedError is an error with the credentials taken out of its message.
type maskedError struct {
	message string
	cause   error
}

func (e maskedError) Error() string { return e.message }

// Is stands in for Unwrap, which would hand out the message unmasked.
func (e maskedError) Is(target error) bool { return errors.Is(e.cause, target) }

func (a api) masked(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return maskedError{a.credentials.Replace(err.Error()), err}
}

// rootCause masks a stack trace before it shortens it, which could cut a secret in two.
func (a api) rootCause(trace string) string { return rootCause(a.credentials.Replace(trace)) }

// A body is what a request sends. The zero body is none.
type body struct {
	contentType string
	data        []byte
}

// request sends a request, and decodes the JSON of its reply.
func request[Reply any](ctx context.Context, a api, method, route string, b body) (reply Reply, err error) {
	req, err := http.NewRequestWithContext(ctx, method, a.url(route), bytes.NewReader(b.data))
	if err != nil {
		return reply, a.masked(err)
	}
	if b.contentType != "" {
		req.Header.Set("Content-Type", b.contentType)
	}
	response, err := a.client.Do(req)
	if err != nil {
		return reply, fmt.Errorf("reach the Flink cluster at %s: %w", redact.URL(a.base.String()), a.masked(err))
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, 16<<20))
	if response.StatusCode >= http.StatusMultipleChoices {
		var failure struct{ Errors []string }
		_ = decoder.Decode(&failure) // the status will do without it
		return reply, a.refusal(method, route, response.StatusCode, failure.Errors)
	}
	if err := decoder.Decode(&reply); err != nil {
		return reply, fmt.Errorf("the answer to %s %s is not that of Flink's REST API: %w",
			method, route, a.masked(err))
	}
	return reply, nil
}

func (a api) refusal(method, route string, status int, reasons []string) error {
	answer := fmt.Sprintf("the Flink cluster answered %s %s with %d %s", method, route, status, http.StatusText(status))
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		// These reasons are the likeliest to quote credentials, in whatever form.
		return fmt.Errorf("%s: %w", answer, ErrUnauthorized)
	}
	return fmt.Errorf("%s %s", answer, a.rootCause(strings.Join(reasons, "\n")))
}

func get[Reply any](ctx context.Context, a api, route string) (Reply, error) {
	return request[Reply](ctx, a, http.MethodGet, route, body{})
}

// tell sends a request whose reply says nothing.
func (a api) tell(ctx context.Context, method, route string, b body) error {
	_, err := request[struct{}](ctx, a, method, route, b)
	return err
}
