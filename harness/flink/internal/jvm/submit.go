package jvm

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"strings"
)

// A Submission is a job that is ready to run.
type Submission struct {
	// ID is the one in Graph, which is the file of a serialized JobGraph.
	ID, Graph string
	// ClassPath has jars, and folders of classes.
	ClassPath []string
}

// NewJobID returns an ID for a [Submission].
func NewJobID() string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // it never fails
	return hex.EncodeToString(id[:])
}

// Submit starts a job, as "flink run" does. The cluster keeps its jars only while it runs.
func (c *Cluster) Submit(ctx context.Context, s Submission) (Job, error) {
	form, err := c.form(s)
	if err != nil {
		return Job{}, err
	}
	job := Job{c.api, s.ID}
	// A request that is cut short could leave behind a job unknown to us.
	steady := context.WithoutCancel(ctx)
	err = c.api.tell(steady, http.MethodPost, "/jobs", form)
	if err != nil {
		_ = job.Cancel(steady) // most likely there is no such job
	}
	return job, err
}

func (c *Cluster) form(s Submission) (body, error) {
	const graphName = "graph.bin"
	var form bytes.Buffer
	writer := multipart.NewWriter(&form)
	request := struct {
		Graph    string   `json:"executionPlanFileName,omitempty"`
		OldGraph string   `json:"jobGraphFileName,omitempty"`
		Jars     []string `json:"jobJarFileNames"`
	}{Graph: graphName}
	if strings.HasPrefix(c.installation.Version, "1.") {
		request.Graph, request.OldGraph = "", graphName
	}
	if err := attach(writer, graphName, s.Graph); err != nil {
		return body{}, err
	}
	for i, path := range append([]string{c.installation.Adapter}, s.ClassPath...) {
		request.Jars = append(request.Jars, fmt.Sprint(i, ".jar"))
		if err := attach(writer, request.Jars[i], path); err != nil {
			return body{}, err
		}
	}
	// A Buffer cannot fail.
	part, _ := writer.CreateFormField("request")
	_ = json.NewEncoder(part).Encode(request)
	_ = writer.Close()
	return body{writer.FormDataContentType(), form.Bytes()}, nil
}

// attach adds a file to a form, or a folder as a jar.
func attach(form *multipart.Writer, name, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	part, _ := form.CreateFormFile(name, name) // a Buffer cannot fail
	if info.IsDir() {
		return writeJar(part, os.DirFS(path))
	}
	_, err = file.WriteTo(part)
	return err
}
