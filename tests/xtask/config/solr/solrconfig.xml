<!-- A collection chooses its update chain with property.chain. -->
<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <schemaFactory class="ClassicIndexSchemaFactory"/>
  <updateHandler><updateLog/></updateHandler>
  <requestHandler name="/select" class="solr.SearchHandler"/>
  <initParams path="/update">
    <lst name="defaults"><str name="update.chain">${chain:plain}</str></lst>
  </initParams>
  <updateRequestProcessorChain name="plain">
    <processor class="solr.DistributedUpdateProcessorFactory"/>
    <processor class="solr.RunUpdateProcessorFactory"/>
  </updateRequestProcessorChain>
  <updateRequestProcessorChain name="tolerant">
    <processor class="solr.TolerantUpdateProcessorFactory"/>
    <processor class="solr.DistributedUpdateProcessorFactory"/>
    <processor class="solr.RunUpdateProcessorFactory"/>
  </updateRequestProcessorChain>
</config>
