-- OTLP's list of typed attributes as a map of text, and a look-up by a name and its older spellings.
-- noqa: disable=LT01, LT02, PRS

create or replace temp macro attribute_table(attributes) as {
    'names': list_transform(attributes, lambda attribute: attribute.key),
    'texts': list_transform(attributes, lambda attribute: coalesce(
        attribute.value.stringvalue, attribute.value.intvalue, attribute.value.doublevalue
    ))
};

create or replace temp macro attribute(held, name) as nullif(held.texts[list_position(held.names, name)], '');

create or replace temp macro usage_attribute(held, name) as attribute(held, 'gen_ai.usage.' || name);
