-- What a cost event's keys say of it, worked out once for each list of keys in `usual_keys`.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro key_layout(keys) as
list_transform([list_filter(keys, lambda name: name not in getvariable('event_fields'))], lambda other_keys: {
    'dropped_names': list_filter(other_keys, lambda name: squashed(name) not in getvariable('squashed_fields')),
    'is_respelled': list_has_any(
        list_transform(other_keys, lambda name: squashed(name)), getvariable('squashed_fields')
    ),
    'has_repeat': len(keys) - len(other_keys) > list_unique(keys) - list_unique(other_keys),
    'may_be_response': list_has_any(other_keys, [
        'response', 'usage', 'usageMetadata', 'usage_metadata', 'message', 'metadata', 'custom_id', 'object', 'type',
        'candidates'
    ])
})[1];

set variable usual_layouts = list_transform(getvariable('usual_keys'), lambda keys: key_layout(keys));
