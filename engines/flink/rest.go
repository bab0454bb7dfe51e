package flink

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"path"
	"strings"
	"time"
)

// requestTimeout is generous, since a request to run a jar lasts until it is submitted.
const requestTimeout = 2 * time.Minute

// An api is a cluster's REST API.
type api struct {
	client *http.Client
	url    string
}

// A body is what a request sends. The zero body is none.
type body struct {
	contentType string
	data        []byte
}

// request sends a request, and decodes the JSON of its reply.
func request[Reply any](ctx context.Context, a api, method, route string, b body) (reply Reply, err error) {
	req, err := http.NewRequestWithContext(ctx, method, a.url+route, bytes.NewReader(b.data))
	if err != nil {
		return reply, err
	}
	if b.contentType != "" {
		req.Header.Set("Content-Type", b.contentType)
	}
	response, err := a.client.Do(req)
	if err != nil {
		return reply, fmt.Errorf("reach the Flink cluster: %w", err)
	}
	defer response.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(response.Body, 16<<20))
	if response.StatusCode >= http.StatusMultipleChoices {
		var failure struct{ Errors []string }
		_ = decoder.Decode(&failure) // the status will do without it
		return reply, fmt.Errorf("the Flink cluster answered %s %s with %s %s", method, route, response.Status, rootCause(strings.Join(failure.Errors, "\n")))
	}
	if err := decoder.Decode(&reply); err != nil {
		return reply, fmt.Errorf("the answer to %s %s is not that of Flink's REST API: %w", method, route, err)
	}
	return reply, nil
}

func get[Reply any](ctx context.Context, a api, route string) (Reply, error) {
	return request[Reply](ctx, a, http.MethodGet, route, body{})
}

// tell sends a request whose reply says nothing.
func (a api) tell(ctx context.Context, method, route string, b body) error {
	_, err := request[struct{}](ctx, a, method, route, b)
	return err
}

// upload returns the route of the jar on the cluster.
func (a api) upload(ctx context.Context, jar string) (string, error) {
	data, err := os.ReadFile(jar)
	if err != nil {
		return "", err
	}
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	// A Buffer cannot fail.
	part, _ := writer.CreateFormFile("jarfile", "keystress.jar")
	_, _ = part.Write(data)
	_ = writer.Close()
	stored, err := request[struct{ Filename string }](ctx, a, http.MethodPost, "/jars/upload", body{writer.FormDataContentType(), form.Bytes()})
	return "/jars/" + path.Base(stored.Filename), err
}

func (a api) runJar(ctx context.Context, jar, jobID string, args []string) error {
	data, err := json.Marshal(struct {
		EntryClass string   `json:"entryClass"`
		JobID      string   `json:"jobId"`
		Args       []string `json:"programArgsList"`
	}{"keystress.WorkloadJob", jobID, args})
	if err != nil {
		return err
	}
	return a.tell(ctx, http.MethodPost, jar+"/run", body{"application/json", data})
}
