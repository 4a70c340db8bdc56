-- Halves every path to a root, so that a long chain takes few rounds.

update roots
set root = above.root
from roots as above
where roots.root = above.home
