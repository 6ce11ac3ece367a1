package inventory

// Event is something that a controller has said of an object.
type Event struct {
	Meta    `json:"metadata"`
	About   OwnerReference `json:"involvedObject"`
	Type    string         `json:"type"`
	Reason  string         `json:"reason"`
	Message string         `json:"message"`
	Last    string         `json:"lastTimestamp"`
	Source  struct {
		Component string `json:"component"`
	} `json:"source"`
}
