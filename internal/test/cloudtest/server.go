// Package cloudtest stands in for the two clouds on loopback. Its servers check signatures, and can throttle, stall and fail.
package cloudtest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

// Credentials are the only ones that the servers accept.
var Credentials = cloudapi.Credentials{AccessKey: "test-access-key", SecretKey: "test-secret-key", SessionToken: "test/session+token=="}

// Impatient makes two retries, in milliseconds.
var Impatient = cloudapi.Patience{
	Retries:    2,
	LeastWait:  time.Millisecond,
	MostWait:   5 * time.Millisecond,
	PerAttempt: 20 * time.Second,
	InAll:      time.Minute,
	Throttling: time.Minute,
}

// Server is one vendor's API.
type Server struct {
	URL string

	mutex    sync.Mutex
	faults   []http.HandlerFunc
	requests []url.Values
	nonces   map[string]bool
}

// Config reaches the server.
func (s *Server) Config() cloudapi.Config {
	return cloudapi.Config{Credentials: Credentials, Endpoint: s.URL}
}

// Fail answers the next well-signed requests with faults, one each.
func (s *Server) Fail(faults ...http.HandlerFunc) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults = faults
}

// Requests returns the query and form of each request since the last call.
func (s *Server) Requests() []url.Values {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// Reply is a fixed answer.
func Reply(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		w.Write([]byte(body))
	}
}

// Refuse is an error in the form that both vendors use.
func Refuse(status int, code, message string) http.HandlerFunc {
	return Reply(status, fmt.Sprintf(`{"RequestId": "request-1", "Code": %q, "Message": %q, "AccessDeniedDetail": {}}`, code, message))
}

// Stall answers when the client has given up.
func Stall(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Break drops the connection in the middle of a reply.
func Break(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "1000")
	w.Write([]byte(`{"Da`))
}

func serve(t testing.TB, tokenHeader string, valid func(*http.Request, string, string) bool, answer http.HandlerFunc) *Server {
	s := &Server{nonces: map[string]bool{}}
	choose := func(r *http.Request, body string) http.HandlerFunc {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.requests = append(s.requests, r.Form)
		nonce := r.Header.Get("X-Acs-Signature-Nonce")
		token := r.Header.Get(tokenHeader)
		switch {
		case !strings.Contains(r.Header.Get("Authorization"), Credentials.AccessKey):
			return Refuse(http.StatusNotFound, "InvalidAccessKeyId.NotFound", "Specified access key is not found.")
		case !valid(r, body, Credentials.SecretKey) || token != Credentials.SessionToken:
			// The real gateway quotes what it signed, token and all.
			return Refuse(http.StatusBadRequest, "SignatureDoesNotMatch", "Signed "+token+" and "+url.QueryEscape(token))
		case nonce != "" && s.nonces[nonce]:
			return Refuse(http.StatusBadRequest, "SignatureNonceUsed", "Used already.")
		}
		s.nonces[nonce] = true
		if len(s.faults) == 0 {
			return answer
		}
		fault := s.faults[0]
		s.faults = s.faults[1:]
		return fault
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		_ = r.ParseForm()
		w.Header().Set("X-Bce-Request-Id", "header-1")
		w.Header().Set("X-Acs-Request-Id", "header-1")
		choose(r, string(body))(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// AIHC serves one overview, to credentials that allow nothing else.
func AIHC(t testing.TB, overview string) *Server { return AIHCWith(t, overview, "", "") }

// AIHCWith also serves every pool the same nodes and queues, each the JSON of a list's items. It ignores paging.
func AIHCWith(t testing.TB, overview, nodes, queues string) *Server {
	return serve(t, "X-Bce-Security-Token", ValidBCE, func(w http.ResponseWriter, r *http.Request) {
		switch isNodes, isQueues := strings.HasSuffix(r.URL.Path, "/nodes"), r.Form.Get("action") == "DescribeQueues"; {
		case isNodes && nodes != "":
			w.Write([]byte(`{"result": {"nodes": [` + nodes + `]}}`))
			return
		case isQueues && queues != "":
			w.Write([]byte(`{"queues": [` + queues + `]}`))
			return
		case isNodes || isQueues:
			Refuse(http.StatusForbidden, "AccessDenied", "No.")(w, r)
			return
		}
		if r.Method != http.MethodGet || r.URL.RawQuery != "action=DescribeResourcePoolOverview" || r.Header.Get("Version") != "v2" {
			Refuse(http.StatusNotFound, "ResourceNotFound", "No such action.")(w, r)
			return
		}
		w.Write([]byte(overview))
	})
}

// Eflo serves plans, each the JSON of a reply's Data, with IDs from 1. It lists them two to a page, with a TotalCount of 0.
func Eflo(t testing.TB, plans ...string) *Server {
	return serve(t, "X-Acs-Security-Token", ValidACS, func(w http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.URL.Query().Get("PlanId"))
		page, _ := strconv.Atoi(r.URL.Query().Get("Page"))
		switch call := r.Method + " " + r.Header.Get("X-Acs-Action") + " " + r.Header.Get("X-Acs-Version"); {
		case call == "POST ListExperimentPlans 2023-08-28" && page > 0:
			listed := plans[min(2*page-2, len(plans)):min(2*page, len(plans))]
			w.Write([]byte(`{"RequestId": "request-1", "TotalCount": 0, "Data": [` + strings.Join(listed, ",") + `]}`))
		case call == "POST GetExperimentPlan 2023-08-28" && id >= 1 && id <= len(plans):
			w.Write([]byte(`{"RequestId": "request-1", "AccessDeniedDetail": "{}", "Data": ` + plans[id-1] + `}`))
		default:
			Refuse(http.StatusBadRequest, "NotFound", "not found.")(w, r)
		}
	})
}
