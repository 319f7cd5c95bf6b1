<!-- A collection chooses its unique key with property.key, and its fields' name pattern with property.fields. -->
<schema name="documents" version="1.7">
  <fieldType name="string" class="solr.StrField" docValues="false"/>
  <fieldType name="long" class="solr.LongPointField"/>
  <field name="${key:id}" type="string"/>
  <field name="_root_" type="string" stored="false"/>
  <field name="_version_" type="long"/>
  <field name="n" type="long"/>
  <dynamicField name="*_l" type="long"/>
  <dynamicField name="*_ss" type="string" multiValued="true"/>
  <dynamicField name="${fields:*}" type="string"/>
  <uniqueKey>${key:id}</uniqueKey>
</schema>
