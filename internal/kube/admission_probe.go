package kube

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/spec"
)

const (
	// The API server looks for new CRDs every 30 s, and a policy does nothing until its parameter's CRD is found.
	inForceWait = 2 * time.Minute
	// The API server recompiles its policies once a second. Holding for longer shows that it has seen the last write.
	settleTime = 1200 * time.Millisecond
	probeEvery = 200 * time.Millisecond
)

var namespaces = Resource{groupVersion: "v1", plural: "namespaces", role: "aiinfra-admission"}

// outcome is what admission did to a Job that names a spec.
type outcome struct{ filled, warned, refused bool }

// withProbe calls install, then tries Jobs as a dry run until they are treated as admission says.
// That takes a spec of its own, since the cluster may have none yet.
func (c *Client) withProbe(ctx context.Context, admission Admission, prior *Admission, install func() error) (err error) {
	covered, err := c.probeNamespaces(ctx, admission, nil)
	if err != nil {
		return err
	}
	if len(covered) == 0 {
		return c.newError(nil, "has none of the namespaces %q, so the policy cannot be seen to work. Create one first", admission.Namespaces)
	}
	var released []string
	if prior != nil && admission.Namespaces != nil {
		if released, err = c.probeNamespaces(ctx, *prior, admission.Namespaces); err != nil {
			return err
		}
	}

	probe := spec.Spec{Name: "aiinfra-probe", CPU: "1m", Description: "Shows that the admission policy is in force. Removed when it is."}
	if err := c.Publish(ctx, "", probe); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Unpublish(context.WithoutCancel(ctx), "", probe.Name)) }()
	if err := install(); err != nil {
		return err
	}
	unknown := outcome{warned: admission.Warn, refused: !admission.Warn}
	return c.awaitOutcomes(ctx, "in force", slices.Concat(
		expecting(covered, probe.Name, outcome{filled: true}), expecting(covered, "aiinfra-probe-unknown", unknown), expecting(released, probe.Name, outcome{})))
}

func (c *Client) awaitRemoval(ctx context.Context, admission Admission) error {
	covered, err := c.probeNamespaces(ctx, admission, nil)
	if err != nil {
		return err
	}
	return c.awaitOutcomes(ctx, "lifted", expecting(covered, "aiinfra-probe-unknown", outcome{}))
}

// probeNamespaces lists the admission's namespaces that can take a Job, leaving out except.
func (c *Client) probeNamespaces(ctx context.Context, admission Admission, except []string) ([]string, error) {
	candidates := admission.Namespaces
	if candidates == nil {
		candidates = []string{metav1.NamespaceDefault}
	}
	var found []string
	for _, name := range candidates {
		namespace, err := c.Get(ctx, namespaces, name)
		if err != nil {
			return nil, err
		}
		if namespace != nil && metadataOf(namespace).DeletionTimestamp == nil && !slices.Contains(except, name) {
			found = append(found, name)
		}
	}
	return found, nil
}

type expectation struct {
	namespace, specName string
	outcome             outcome
}

func expecting(namespaces []string, specName string, wanted outcome) []expectation {
	expectations := make([]expectation, len(namespaces))
	for i, namespace := range namespaces {
		expectations[i] = expectation{namespace, specName, wanted}
	}
	return expectations
}

func (c *Client) awaitOutcomes(ctx context.Context, state string, expectations []expectation) error {
	lastMiss := time.Now()
	var failure error
	err := wait.PollUntilContextTimeout(ctx, probeEvery, inForceWait, true, func(context.Context) (bool, error) {
		for _, expected := range expectations {
			var got outcome
			if got, failure = c.tryJob(ctx, expected.namespace, expected.specName); failure != nil || got != expected.outcome {
				lastMiss = time.Now()
				return false, failure
			}
		}
		return time.Since(lastMiss) > settleTime, nil
	})
	if err != nil && failure == nil && ctx.Err() == nil {
		return c.newError(err, "still does not have the admission policies %s after %s. See the API server's log, then apply again", state, inForceWait)
	}
	return err
}

type probeJob struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

func (c *Client) tryJob(ctx context.Context, namespace, specName string) (outcome, error) {
	job := probeJob{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, Metadata: metav1.ObjectMeta{Name: uniqueName("aiinfra-probe")}}
	job.Spec.Template.Labels, job.Spec.Template.Spec = map[string]string{specLabel: specName}, harmlessPod(spec.Demand{}, DefaultImage)
	jobs := Resource{groupVersion: "batch/v1", plural: "jobs", namespace: namespace, role: "aiinfra-admission"}
	return call(ctx, c, "create", jobs, func(ctx context.Context, client *rest.RESTClient) (outcome, error) {
		result := client.Post().AbsPath(jobs.path("")).Param("dryRun", metav1.DryRunAll).
			SetHeader("Content-Type", "application/json").Body(encode(job)).Do(ctx)
		reply, _ := result.Raw()
		fromPolicy := func(text string) bool { return strings.Contains(text, "aiinfra-require-") }
		if err := result.Error(); err != nil && fromPolicy(err.Error()) {
			return outcome{refused: true}, nil
		}
		return outcome{
			filled: strings.Contains(string(reply), settingsAnnotation),
			warned: slices.ContainsFunc(result.Warnings(), func(w utilnet.WarningHeader) bool { return fromPolicy(w.Text) }),
		}, result.Error()
	})
}

func uniqueName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }
