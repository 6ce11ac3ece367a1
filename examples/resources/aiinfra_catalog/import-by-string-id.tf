# The ID is "*" for all that the store holds, or the names of metrics and specs.
import {
  to = aiinfra_catalog.gpu
  id = "gpu,gpu-1x,gpu-8x"
}
