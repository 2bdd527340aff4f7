/* Nothing else is exported, so no other library's symbols can take the place of ours. */
{
  global: PyInit__core; Restride*;
  local: *;
};
