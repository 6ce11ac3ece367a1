package eflo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mitchellh/go-homedir"

	"github.com/aiinfra/terraform-provider-aiinfra/internal/base/textfile"
	"github.com/aiinfra/terraform-provider-aiinfra/internal/cluster/cloudapi"
)

// savedSource answers from saved replies of both actions.
type savedSource struct {
	path          string
	whole, listed map[int64]Plan
}

func readSnapshot(path string) (PlanReader, error) {
	source := &savedSource{path: path, whole: map[int64]Plan{}, listed: map[int64]Plan{}}
	files, err := snapshotFiles(path)
	if err != nil {
		return nil, fmt.Errorf("the eflo snapshot %s cannot be used: %w", path, err)
	}
	for _, file := range files {
		if err := source.add(file); err != nil {
			return nil, fmt.Errorf(
				"the eflo snapshot %s cannot be used: %w. Save the whole reply of GetExperimentPlan or ListExperimentPlans",
				file,
				err,
			)
		}
	}
	return source, nil
}

func snapshotFiles(path string) ([]string, error) {
	path, err := homedir.Expand(path)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".json") && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && files == nil {
		err = errors.New("the folder has no .json file")
	}
	return files, err
}

func (s *savedSource) add(file string) error {
	text, err := textfile.Read(file, cloudapi.MaxReply)
	if err != nil {
		return err
	}
	return s.decode(text)
}

func (s *savedSource) decode(text []byte) error {
	var saved reply[jsontext.Value]
	if err := cloudapi.Decode(text, &saved); err != nil {
		return err
	}
	if bytes.HasPrefix(saved.Data, []byte("[")) {
		var plans []Plan
		err := cloudapi.Decode(saved.Data, &plans)
		for _, plan := range plans {
			s.listed[plan.PlanID] = plan
		}
		return err
	}
	if (saved.Data == nil || saved.Data.Kind() == 'n') && saved.Succeeded() && saved.TotalCount == 0 {
		return nil // An empty listing.
	}
	var plan Plan
	if saved.Data != nil {
		if err := cloudapi.Decode(saved.Data, &plan); err != nil {
			return err
		}
	}
	if plan.PlanID == 0 {
		return errors.New("it has no Data with a PlanId")
	}
	if _, repeated := s.whole[plan.PlanID]; repeated {
		return fmt.Errorf("another file in the folder also holds plan %d", plan.PlanID)
	}
	plan.sortStages()
	s.whole[plan.PlanID] = plan
	return nil
}

func (s *savedSource) Plan(_ context.Context, id int64) (*Plan, error) {
	plan, ok := s.whole[id]
	if !ok {
		return nil, fmt.Errorf("the eflo snapshot %s has no plan %d; it has %v. Save that plan's GetExperimentPlan reply there",
			s.path, id, slices.Sorted(maps.Keys(s.whole)))
	}
	return &plan, nil
}

func (s *savedSource) List(_ context.Context, filter Filter) (*Listing, error) {
	all := maps.Clone(s.whole)
	maps.Copy(all, s.listed)
	if len(all) > len(s.listed) && cmp.Or(len(filter.Statuses), len(filter.ResourceNames)) > 0 {
		return nil, fmt.Errorf("the eflo snapshot %s cannot be filtered by status or resource name, which only a "+
			"ListExperimentPlans reply has. Save one there that covers every plan", s.path)
	}
	plans := slices.DeleteFunc(slices.Collect(maps.Values(all)), func(plan Plan) bool { return !filter.matches(plan) })
	filter.sort(plans)
	return &Listing{Plans: plans}, nil
}
