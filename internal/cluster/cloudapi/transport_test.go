package cloudapi

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	. "github.com/aiinfra/terraform-provider-aiinfra/internal/test/expect"
)

func TestWaitsDifferAndKeepToWhatTheServiceAsks(t *testing.T) {
	response := &http.Response{Header: http.Header{"X-Acs-Retry-After": {"2000"}}}
	waits := map[time.Duration]bool{}
	for range 20 {
		delay := backoff(DefaultPatience.LeastWait, DefaultPatience.MostWait, 0, response)
		waits[delay] = true
		Equal(t, fmt.Sprint(delay, " is from 2 to 3 s"), delay >= 2*time.Second && delay <= 3*time.Second, true)
	}
	Equal(t, "the waits differ", len(waits) > 1, true)
}
