package kubetest

import (
	"io"
	"net/http"
	"net/http/httptest"

	"github.com/renderer/renderer/pkg/internal/operate/kube"
)

// Client returns a new client that reaches the server with no socket.
func (s *Server) Client() *kube.Client {
	client, err := kube.FromTransport(s).Connect("https://kubetest.invalid")
	if err != nil {
		s.t.Fatal(err)
	}
	return client
}

// RoundTrip answers a request in this process, whatever host it names.
func (s *Server) RoundTrip(from *http.Request) (*http.Response, error) {
	r, err := readRequest(from)
	if err != nil {
		return nil, err
	}
	ctx := from.Context()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	answer, err := s.answer(r)
	if err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	answer.writeTo(recorder)
	result := recorder.Result()
	result.Request = from
	if answer.watch != nil {
		reader, writer := io.Pipe()
		result.Body = reader
		go func() { writer.CloseWithError(s.stream(ctx, answer.watch, writer, func() {})) }()
	}
	return result, nil
}

// CloseIdleConnections does nothing. client-go logs a warning about a transport that lacks it.
func (s *Server) CloseIdleConnections() {}

// ServeHTTP answers a request that came over a socket.
func (s *Server) ServeHTTP(w http.ResponseWriter, from *http.Request) {
	r, err := readRequest(from)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	answer, err := s.answer(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	answer.writeTo(w)
	if answer.watch != nil {
		flush := func() { _ = http.NewResponseController(w).Flush() }
		_ = s.stream(from.Context(), answer.watch, w, flush) // it ends when the client goes away
	}
}

func (r response) writeTo(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.contentType)
	w.WriteHeader(r.code)
	_, _ = w.Write(r.body) // a client that has gone needs no answer
}
